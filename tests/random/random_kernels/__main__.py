"""Checks the adjoints and tangents of random kernels against finite differences."""

import argparse
import os
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from .generate import generate
from .patterns import PATTERNS
from .printer import print_file
from .runner import EXCUSED, PLAIN_FLAG, Outcome, Result, Runner
from .sequences import SEQUENCES
from .shrink import shrink
from .statements import ALWAYS, COOPERATIVE, LANGUAGE, PLAIN, SOLO
from .tree import FORWARD, REVERSE, Kernel

_GROUPS = {
    "all": (*SOLO, *COOPERATIVE, *PATTERNS, SEQUENCES),
    "solo": SOLO,
    "plain": PLAIN,
    "language": LANGUAGE,
    "cooperative": COOPERATIVE,
    "patterns": PATTERNS,
}
_FAMILIES = _GROUPS | {family: (family,) for family in (ALWAYS, *_GROUPS["all"])}
_MODES = {REVERSE: (REVERSE,), FORWARD: (FORWARD,), "both": (REVERSE, FORWARD)}
_TOO_MANY_EXCUSED = 0.02


def _families(text: str) -> frozenset[str]:
    if unknown := set(text.split(",")) - set(_FAMILIES):
        raise argparse.ArgumentTypeError(f"no family '{min(unknown)}'; there are {', '.join(_FAMILIES)}")
    return frozenset(family for name in text.split(",") for family in _FAMILIES[name])


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="random-kernels",
        description=__doc__,
        epilog="Exit status: 0 all well; 1 a kernel failed, or 2% were refused or ill-conditioned; 2 wrong usage.",
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first kernel's seed; the others follow it (default: 0)")
    add("--count", type=_positive, default=200, help="kernels (default: 200)")
    add("--families", type=_families, default="all", metavar="A,B", help=f"from {', '.join(_FAMILIES)} (default: all)")
    add("--mode", choices=_MODES, default=REVERSE, help="the derivatives to check (default: reverse)")
    add("--adgen", default=Path(__file__).parents[3] / "build/adgen", help="the program (default: build/adgen)")
    add("--jobs", type=_positive, default=os.cpu_count(), help="runs of adgen at a time (default: one for each core)")
    add("--per-file", type=_positive, default=10, metavar="N", help="kernels in one run of adgen (default: 10)")
    add("--rules", type=Path, action="append", default=[], metavar="FILE", help="passed on to adgen")
    add("--no-fast-paths", action="store_true", help="passed on to adgen")
    add("--reproducible", action="store_true", help="passed on to adgen")
    add("--timeout", type=_positive, default=60, metavar="SECONDS", help="for one kernel (default: 60)")
    add("--failures", type=Path, metavar="DIR", help="write each kernel that does not pass there")
    add(
        "--shrink", type=_positive, nargs="?", const=60, metavar="SECONDS", help="shrink each for so long (default: 60)"
    )
    add("--max-shrunk", type=_positive, default=10, metavar="N", help="shrink no more kernels than this (default: 10)")
    add("--export", type=Path, metavar="DIR", help="write the kernels that pass as folders for scripts/gpu-check")
    add("--print", action="store_true", help="only print the kernels")
    options = parser.parse_args()
    if options.shrink and not options.failures:
        parser.error("--shrink needs --failures")
    if not options.print and not shutil.which(options.adgen):
        parser.error(f"'{options.adgen}' is not a program; build adgen, or name it with --adgen")
    for rules in options.rules:
        if not rules.is_file():
            parser.error(f"there is no file '{rules}'")
    return options


def _save(folder: Path, kernel: Kernel, result: Result) -> Path:
    path = folder / f"{result.outcome.name.lower()}-{kernel.seed}.cu"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{print_file([kernel])[0]}// {result}\n")
    return path


def _shrink(runner: Runner, seconds: int, kernel: Kernel, result: Result) -> tuple[Kernel, Result]:
    def still_fail(candidates: list[Kernel]) -> list[bool]:
        return [found.symptom == result.symptom for found in runner.check(candidates)]

    small = shrink(kernel, still_fail, seconds)
    (found,) = runner.check([small])
    return (small, found) if found.symptom == result.symptom else (kernel, result)


def _varied_first(failures: list[tuple[Kernel, Result]]) -> list[tuple[Kernel, Result]]:
    """Puts one failure of each symptom ahead of the second of any."""
    seen: Counter[tuple[Outcome, str]] = Counter()
    ranks = {}
    for kernel, result in failures:
        seen[result.symptom] += 1
        ranks[kernel.seed] = seen[result.symptom]
    return sorted(failures, key=lambda failure: ranks[failure[0].seed])


def _judge(runner: Runner, kernels: list[Kernel]) -> list[Result]:
    """A float kernel can be so chaotic that no difference confirms it. The same kernel in double settles that."""
    results = runner.check(kernels)
    for at, kernel in enumerate(kernels):
        if results[at].outcome is Outcome.WRONG and not results[at].only:
            (widened,) = runner.check([replace(kernel, widened=True)])
            if widened.outcome is Outcome.PASSED:
                results[at] = Result(Outcome.ILL_CONDITIONED, results[at].message)
    return results


def _batches(kernels: list[Kernel], size: int) -> list[list[Kernel]]:
    return [kernels[start : start + size] for start in range(0, len(kernels), size)]


def main() -> int:
    options, started = _parse(), time.monotonic()
    seeds = range(options.seed, options.seed + options.count)
    kernels = [replace(generate(seed, options.families), modes=_MODES[options.mode]) for seed in seeds]
    if options.print:
        print(print_file(kernels)[0], end="")
        return 0

    flags = tuple(f"--rules={rules.resolve()}" for rules in options.rules)
    flags += (PLAIN_FLAG,) * options.no_fast_paths + ("--reproducible",) * options.reproducible
    runner = Runner(Path(shutil.which(options.adgen) or "").resolve(), flags, options.timeout)
    passed: list[Kernel] = []
    failures: list[tuple[Kernel, Result]] = []
    exported = True
    with ThreadPoolExecutor(options.jobs) as pool:
        batches = _batches(kernels, options.per_file)
        for batch, results in zip(batches, pool.map(partial(_judge, runner), batches), strict=True):
            for kernel, result in zip(batch, results, strict=True):
                if result.outcome is Outcome.PASSED:
                    passed.append(kernel)
                    continue
                failures.append((kernel, result))
                pattern = f" ({kernel.pattern})" if kernel.pattern else ""
                print(f"seed {kernel.seed}{pattern}: {result}", flush=True)
                if options.failures:
                    _save(options.failures, kernel, result)

        counts = Counter(result.outcome for _, result in failures) + Counter({Outcome.PASSED: len(passed)})
        print(*(f"{counts[outcome]:6} {outcome.value}" for outcome in Outcome), sep="\n")
        print(f"{len(kernels):6} kernels in {time.monotonic() - started:.0f} s", flush=True)

        if options.export:
            batches = _batches(passed, options.per_file)
            folders = [options.export / f"seed-{batch[0].seed}" for batch in batches]
            exported = all(list(pool.map(runner.export, batches, folders)))
            print(f"exported {len(folders)} folders to {options.export}{'' if exported else ', but not all pass'}")
        if options.shrink:
            chosen = _varied_first(failures)[: options.max_shrunk]
            for kernel, result in pool.map(lambda failure: _shrink(runner, options.shrink, *failure), chosen):
                print(f"shrunk {_save(options.failures, kernel, result)}", flush=True)

    excused = sum(counts[outcome] for outcome in EXCUSED)
    return 0 if exported and len(failures) == excused and excused < _TOO_MANY_EXCUSED * len(kernels) else 1


if __name__ == "__main__":
    sys.exit(main())
