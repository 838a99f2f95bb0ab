#!/usr/bin/env python3
"""Plants each fault of faults.toml in a copy of adgen, and sees that a kernel test fails with it."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNELS = ROOT / "tests/kernels"
SECONDS_FOR_A_TEST = 120


@dataclass(frozen=True)
class Fault:
    name: str
    file: str  # under lib/
    right: str
    wrong: str
    caught_by: str = ""  # under tests/kernels/, and tried first

    def planted(self) -> str:
        text = (ROOT / "lib" / self.file).read_text()
        if text.count(self.right) != 1:
            sys.exit(f"{self.name}: lib/{self.file} must hold its 'right' text once; bring faults.toml up to date")
        return text.replace(self.right, self.wrong)


def unit_holding(original: Path, commands: list[str]) -> list[str]:
    """The words of the command that compiles the file, alone or in a batch. The last names what it compiles."""
    compilations = (words for words in map(shlex.split, commands) if words[-2:-1] == ["-c"])
    return next(
        words for words in compilations if Path(words[-1]) == original or f'"{original}"' in Path(words[-1]).read_text()
    )


def build_with(fault: Fault, commands: list[str], build: Path, folder: Path) -> Path:
    """The faulty object goes ahead of the libraries, so the linker never takes the sound one."""
    program = folder / fault.name
    source, compiled = program.with_suffix(".cpp"), program.with_suffix(".o")
    source.write_text(fault.planted())
    original = ROOT / "lib" / fault.file
    words = unit_holding(original, commands)
    remap = ["-Xclang", "-remap-file", "-Xclang", f"{original};{source}"]
    subprocess.run([*words[: words.index("-MD")], *remap, "-w", "-c", words[-1], "-o", compiled], cwd=build, check=True)
    link = commands[-1].replace(" -o adgen ", f" {shlex.quote(str(compiled))} -o {shlex.quote(str(program))} ")
    subprocess.run(link, shell=True, cwd=build, check=True)
    return program


@cache
def output_of(adgen: Path, test: Path) -> bytes:
    run = subprocess.run([adgen, test], capture_output=True, check=False)
    return run.stdout + run.stderr


def candidates(fault: Fault, sound: Path, faulty: Path) -> Iterator[Path]:
    if fault.caught_by:
        yield KERNELS / fault.caught_by
    for test in sorted(KERNELS.glob("*/*.cu"), key=lambda path: -path.stat().st_size):
        if output_of(faulty, test) != output_of(sound, test):
            yield test


def fails(adgen: Path, test: Path) -> bool:
    """Only a wrong result or a lost refusal counts, and not a change in how the output reads."""
    outcome = "refused" if test.parent.name == "refuse" else "gradients"
    command = ["timeout", str(SECONDS_FOR_A_TEST), str(KERNELS / "test-kernel"), outcome, str(test)]
    return subprocess.run(command, env=os.environ | {"ADGEN": str(adgen)}, capture_output=True).returncode != 0


def hunt(fault: Fault, sound: Path, faulty: Path) -> bool:
    found = next((test for test in candidates(fault, sound, faulty) if fails(faulty, test)), None)
    caught = found is not None and not fails(sound, found)
    print(
        f"{'caught' if caught else 'MISSED'}  {fault.name:40}{found.relative_to(KERNELS) if found else ''}", flush=True
    )
    return caught


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the faults to plant (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="built by Ninja and Clang (default: build)")
    parser.add_argument("--dry-run", action="store_true", help="only see that each fault still fits the source")
    options = parser.parse_args()
    table = tomllib.loads((HERE / "faults.toml").read_text())
    if unknown := set(options.names) - table.keys():
        parser.error(f"there is no fault '{min(unknown)}'")
    faults = [Fault(name, **table[name]) for name in options.names or table]
    for fault in faults:
        fault.planted()
    if options.dry_run:
        return 0

    listing = ["ninja", "-C", str(options.build), "-t", "commands", "adgen"]
    commands = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    with tempfile.TemporaryDirectory(prefix="adgen-faults-") as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        sound = Path(shutil.copy(options.build / "adgen", folder))
        programs = list(pool.map(lambda fault: build_with(fault, commands, options.build, Path(folder)), faults))
        caught = sum(pool.map(lambda fault, program: hunt(fault, sound, program), faults, programs))
    print(f"{caught} of {len(faults)} caught")
    return int(caught < len(faults))


if __name__ == "__main__":
    sys.exit(main())
