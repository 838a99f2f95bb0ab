"""Runs adgen and the compilers, and keeps what they make."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from adgen._description import Description
from adgen._program import find_program

_HERE = Path(__file__).parent
_CPU = "cpu"


class BuildError(RuntimeError):
    """adgen refused the source, or a compiler failed. The message is theirs."""


@dataclass(frozen=True)
class Recipe:
    source: Path
    function: str
    clauses: str | None
    options: tuple[str, ...]
    nvcc_options: tuple[str, ...]
    folder: Path  # that relative paths start from


@dataclass(frozen=True)
class Generated:
    description: Description
    files: dict[str, bytes]
    state: str  # a digest of the sources


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:32]


def _identity(program: str | Path) -> tuple[str, int, int]:
    found = shutil.which(program)
    if found is None:
        raise BuildError(f"there is no compiler {program}; name one in NVCC for a GPU, or in CXX for the CPU")
    status = os.stat(found)
    return os.path.realpath(found), status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def _entry(key: str) -> Iterator[Path]:
    """A folder of the cache, which no other process or thread works in meanwhile."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "adgen"
    folder = Path(os.environ.get("ADGEN_CACHE") or usual).absolute() / key
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _run(command: Sequence[str | Path], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        name = Path(command[0]).name
        remedy = "" if name == "adgen" else "correct the source, or pass your build's flags in options and nvcc_options"
        raise BuildError(f"{name} failed:\n{done.stdout}{done.stderr}{remedy}".rstrip())
    return done.stderr


def _state_of(recipe: Recipe, description: Description) -> str:
    paths = [recipe.folder / path for path in description.inputs]
    return digest(path.read_bytes() if path.is_file() else None for path in paths)


def generate(recipe: Recipe, device: str) -> Generated:
    """`device` is "cpu" or an architecture, such as "sm_90". Runs adgen only if something that it read has changed."""
    program = find_program()
    with _entry(digest([recipe, device, _identity(program), os.environ.get("CUDA_PATH")])) as folder:
        described, state = folder / "binding.json", folder / "state"
        if not state.exists() or state.read_text() != _state_of(recipe, Description.read(described)):
            state.unlink(missing_ok=True)
            command: list[str | Path] = [program, recipe.source, "-o", folder / "bound.grad.cu"]
            command += ["--binding", described, "--binding-of", recipe.function]
            command += ["--target=cpu"] if device == _CPU else [f"-arch={device}"]
            if recipe.clauses is not None:
                command += ["--reverse", f"{recipe.function.partition('<')[0]} {recipe.clauses}"]
            (started := folder / "started").touch()
            warning = _run([*command, *recipe.options], recipe.folder)
            if warning:
                warnings.warn(warning.rstrip(), stacklevel=2)
            # Neither a missing header that arrives, nor an edit while adgen ran, may go unnoticed.
            paths = (recipe.folder / path for path in Description.read(described).inputs)
            times = range(started.stat().st_mtime_ns + 1, time.time_ns())
            if not warning and not any(path.exists() and path.stat().st_mtime_ns in times for path in paths):
                state.write_text(_state_of(recipe, Description.read(described)))
        files = {name: (folder / name).read_bytes() for name in ("bound.grad.cu", "bound.grad.h")}
        description = Description.read(described)
        return Generated(description, files, _state_of(recipe, description))


def _compile(command: Sequence[str], files: dict[str, bytes]) -> Path:
    """The command runs in a folder that holds the files, so that no user's path passes through nvcc's shell."""
    with _entry(digest([command, files, _identity(command[0])])) as folder:
        library = folder / "library.so"
        if not library.exists():
            for name, text in files.items():
                (folder / name).write_bytes(text)
            _run([*command, "-o", "unfinished.so"], folder)
            (folder / "unfinished.so").rename(library)
        return library


def _cxx() -> list[str]:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    return [*compiler, "-shared", "-fPIC", "-pthread", "-fvisibility=hidden", "-fno-strict-aliasing", "-w"]


def _shared_options(options: Sequence[str]) -> tuple[str, str]:
    """The macros that adgen was given, as lines of code, and the standard."""
    lines, standard = "", "c++17"
    words = iter(options)
    for word in words:
        if word in ("-D", "-U", "-std", "--std"):
            word += ("=" if "std" in word else "") + next(words, "")
        name, has_value, value = word[2:].partition("=")
        if word.startswith(("-D", "-U")):
            lines += f"#undef {name.partition('(')[0]}\n"
        if word.startswith("-D"):
            lines += f"#define {name} {value if has_value else 1}\n"
        if word.startswith(("-std=", "--std=")):
            standard = value
    return lines, f"-std={standard}"


def build_library(recipe: Recipe, device: str) -> tuple[Generated, Path]:
    generated = generate(recipe, device)
    macros, standard = _shared_options(recipe.options)
    space = generated.description.name.partition("<")[0].rpartition("::")[0]
    entries = f"ADGEN_ENTRIES({space}::{generated.description.stem})"
    main = f'#include "entries.h"\n{macros}#include "bound.grad.cu"\n{entries}\n'
    files = {**generated.files, "entries.h": (_HERE / "entries.h").read_bytes(), "main.cu": os.fsencode(main)}
    if device == _CPU:
        return generated, _compile([*_cxx(), standard, "-O2", "-xc++", "main.cu"], files)
    nvcc = os.environ.get("NVCC") or str(recipe.folder / generated.description.toolkit / "bin" / "nvcc")
    command = [nvcc, standard, f"-arch={device}", "-O2", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden", "-w"]
    command += ["--expt-relaxed-constexpr", "--extended-lambda", "main.cu"]
    for number, word in enumerate(recipe.nvcc_options):
        path = recipe.folder / word
        if is_file := not word.startswith("-") and path.is_file():  # such as an object or a library to link
            files[f"given_{number}{path.suffix}"] = path.read_bytes()
        command.append(f"given_{number}{path.suffix}" if is_file else word)
    return generated, _compile(command, files)


def build_xla_handler(include_folder: str, version: str) -> Path:
    files = {name: (_HERE / name).read_bytes() for name in ("entries.h", "xla_handler.cpp")}
    command = [*_cxx(), "-std=c++17", "-O1", "-isystem", include_folder, "xla_handler.cpp"]
    return _compile(command, {**files, "jax_version": version.encode()})
