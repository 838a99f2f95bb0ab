"""Runs `adgen check` on several kernels at once, and says what became of each."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from .printer import print_file
from .tree import Kernel

_SOURCE = "random.cu"
PLAIN_FLAG = "--no-fast-paths"
_DECLINED_AT_RUN_TIME = r"may overlap \w+, which is written|several threads store one element"
_MISMATCH = re.compile(r"wrong (?:gradient|tangent|result):|fail the dot-product test")


class Outcome(Enum):
    PASSED = "passed"
    REFUSED = "refused"
    ILL_CONDITIONED = "ill-conditioned"
    WRONG = "wrong derivative"
    FAULT = "fault in the derivative"
    CRASH = "crash or timeout"
    INVALID = "invalid kernel"


EXCUSED = (Outcome.REFUSED, Outcome.ILL_CONDITIONED)


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    message: str = ""
    only: str = ""  # the form that fails, if the other one passes

    def __str__(self) -> str:
        return f"{self.outcome.value}{f' only {self.only}' if self.only else ''}: {self.message}"

    @property
    def symptom(self) -> tuple[Outcome, str]:
        """What two failures with one cause probably share: the message without its names and numbers."""
        if self.outcome is Outcome.WRONG:
            return self.outcome, " ".join((*_MISMATCH.findall(self.message), self.only))
        text = self.message.partition("error: ")[2] or self.message
        return self.outcome, " ".join(re.sub(r"'[^']*'|\w*\d\w*|\W", " ", text).split()[:8])


def _judge_case(error: str) -> Result:
    """Classifies the error that goes with a FAIL line."""
    if _MISMATCH.search(error):
        return Result(Outcome.WRONG, error)
    if re.search(_DECLINED_AT_RUN_TIME, error):
        return Result(Outcome.REFUSED, error)
    faulty = re.search(r"in the forward kernel|in the function itself", error)
    return Result(Outcome.INVALID if faulty else Outcome.FAULT, error)


def _judge_stop(error: str) -> Result:
    """Classifies an error that kept every case from running."""
    if "internal error" in error:
        return Result(Outcome.CRASH, error)
    if "sit on a kink" in error:
        return Result(Outcome.ILL_CONDITIONED, error)
    faulty = r"leaves NaN|can't be launched|fails in this case|undeclared identifier|expected |no matching|redefinition"
    return Result(Outcome.INVALID if re.search(faulty, error) else Outcome.REFUSED, error)


def _judge_forms(fast: Result, plain: Result) -> Result:
    """The verdict on a kernel from those on its two forms. Nothing excuses a failure of only one."""
    if fast.outcome is Outcome.PASSED and plain.outcome is Outcome.PASSED:
        return fast
    if Outcome.PASSED not in (fast.outcome, plain.outcome):
        return plain if fast.outcome in EXCUSED else fast
    failed, only = (plain, f"with {PLAIN_FLAG}") if fast.outcome is Outcome.PASSED else (fast, "with the fast paths")
    return Result(Outcome.CRASH if failed.outcome in EXCUSED else failed.outcome, failed.message, only)


def _owner(text: str, spans: Sequence[range]) -> int | None:
    """The position of the kernel whose line the text cites."""
    cited = re.search(rf"{re.escape(_SOURCE)}:(\d+)", text)
    return next((at for at, span in enumerate(spans) if cited and int(cited[1]) in span), None)


def _judge_cases(report: list[str], errors: list[str], spans: Sequence[range]) -> dict[int, Result]:
    """adgen prints one error for each FAIL line, in the same order."""
    results: dict[int, Result] = {}
    failed = [line for line in report if line.startswith("FAIL")]
    if len(failed) != len(errors):
        return results
    for line, error in zip(failed, errors, strict=True):
        if (at := _owner(line, spans)) is not None:
            results.setdefault(at, _judge_case(error))
    for line in report:
        if line.startswith("ok") and (at := _owner(line, spans)) is not None:
            results.setdefault(at, Result(Outcome.PASSED))
    return results


@dataclass(frozen=True)
class Runner:
    adgen: Path
    flags: tuple[str, ...] = ()
    timeout: float = 60  # seconds for a file, which gets a tenth more for each kernel

    def check(self, kernels: Sequence[Kernel]) -> list[Result]:
        """Kernels of the pattern families are checked with and without the fast paths."""
        results = self._check_form(kernels)
        twice = [at for at, kernel in enumerate(kernels) if kernel.pattern and PLAIN_FLAG not in self.flags]
        plain = replace(self, flags=(*self.flags, PLAIN_FLAG))._check_form([kernels[at] for at in twice])
        for at, result in zip(twice, plain, strict=True):
            results[at] = _judge_forms(results[at], result)
        return results

    def _check_form(self, kernels: Sequence[Kernel]) -> list[Result]:
        if not kernels:
            return []
        results = self._attempt(kernels)
        rest = [at for at in range(len(kernels)) if at not in results]
        # With nothing to say which kernel is to blame, each half is tried alone.
        for part in [rest] if results else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]:
            results.update(zip(part, self._check_form([kernels[at] for at in part]), strict=True))
        return [results[at] for at in range(len(kernels))]

    def export(self, kernels: Sequence[Kernel], folder: Path) -> bool:
        """Writes a folder for scripts/gpu-check, and says whether the kernels still pass."""
        results = self._attempt(kernels, "--export", str(folder.resolve()))
        return [result.outcome for result in results.values()] == [Outcome.PASSED] * len(kernels)

    def _attempt(self, kernels: Sequence[Kernel], *flags: str) -> dict[int, Result]:
        """The results that one run settles, by position. A lone kernel always gets one."""
        text, spans = print_file(kernels)
        alone = len(kernels) == 1
        with tempfile.TemporaryDirectory(prefix="adgen-random-") as folder:
            Path(folder, _SOURCE).write_text(text)
            command = [str(self.adgen), "check", _SOURCE, *self.flags, *flags]
            limit = self.timeout * (1 + len(kernels) / 10)
            try:
                run = subprocess.run(
                    command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=limit
                )
            except subprocess.TimeoutExpired:
                return {0: Result(Outcome.CRASH, "timeout")} if alone else {}
        errors = [line for line in run.stderr.splitlines() if re.match(r"(\S+ )?(internal |fatal )?error: ", line)]
        results: dict[int, Result] = {}
        if run.returncode in (0, 1) and run.stdout:
            results = _judge_cases(run.stdout.splitlines(), errors, spans)
        elif run.returncode == 1:
            for error in errors:
                if (at := _owner(error.partition(" ")[0], spans)) is not None:
                    results.setdefault(at, _judge_stop(error))
        if alone and not results:
            reason = (errors or run.stderr.splitlines() or ["no verdict"])[0]
            return {0: Result(Outcome.CRASH, f"exit status {run.returncode}: {reason}")}
        return results
