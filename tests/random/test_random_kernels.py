"""Tests the generator, the verdicts and the shrinker. The variable ADGEN names the program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from random_kernels.generate import generate
from random_kernels.patterns import PATTERNS
from random_kernels.printer import print_file
from random_kernels.runner import Outcome, Runner
from random_kernels.sequences import SEQUENCES
from random_kernels.shrink import shrink
from random_kernels.statements import COOPERATIVE, LANGUAGE, PLAIN, SOLO
from random_kernels.tree import FORWARD, REVERSE, Kernel, Parameter, Stmt

ADGEN = Path(os.environ["ADGEN"]).resolve()


def command(*words: str | Path, hash_seed: str = "0") -> subprocess.CompletedProcess[str]:
    line = [sys.executable, "-B", "-m", "random_kernels", "--adgen", ADGEN, *words]
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    return subprocess.run(line, cwd=Path(__file__).parent, env=environment, capture_output=True, text=True)


def kernel_of(text: str) -> Kernel:
    parameters = (Parameter("const float*", "x", "in", "4"), Parameter("float*", "y", "out", "4"))
    return Kernel(0, "grid(1) block(4)", parameters, (), (Stmt(f"int i = threadIdx.x;\n{text}"),), frozenset())


class RandomKernelsTest(unittest.TestCase):
    def test_a_seed_always_gives_the_same_kernel(self) -> None:
        first, second = (command("--print", hash_seed=seed).stdout for seed in "12")
        self.assertEqual(first.count("// Seed "), 200)
        self.assertEqual(first, second)

    def test_families_select_constructs(self) -> None:
        solo, together = (print_file([generate(seed, each) for seed in range(200)])[0] for each in (SOLO, COOPERATIVE))
        for word in ("__shared__", "__syncthreads", "__shfl_xor_sync", "__ballot_sync", "cg::reduce"):
            self.assertNotIn(word, solo)
            self.assertIn(word, together)

    def test_the_language_families_bring_in_their_constructs(self) -> None:
        plain, language = (print_file([generate(seed, each) for seed in range(100)])[0] for each in (PLAIN, LANGUAGE))
        for word in ("union ", "private:", "nullptr", "memcpy", "if constexpr", "[&]", "auto& [", "adgen adjoint"):
            self.assertNotIn(word, plain)
            self.assertIn(word, language)

    def test_each_pattern_has_near_misses_and_further_launches(self) -> None:
        for family in PATTERNS:
            kernels = [generate(seed, [family]) for seed in range(40)]
            self.assertIn(family, [kernel.pattern for kernel in kernels])
            for word in (f"{family}, near miss: ", " overwrite(", " = 0) let("):
                self.assertIn(word, print_file(kernels)[0])

    def test_sequences_bring_in_their_constructs(self) -> None:
        text = print_file([generate(seed, [SEQUENCES]) for seed in range(100)])[0]
        for word in ("cudaFree(", "HostToDevice", "ToSymbol", "cudaMemset", "std::swap", " helper", "break", "scratch"):
            self.assertIn(word, text)

    def test_a_shrunk_sequence_keeps_its_allocations_whole(self) -> None:
        def frees(kernel: Kernel) -> bool:
            return "cudaFree(" in print_file([kernel])[0]

        large = next(filter(frees, (generate(seed, [SEQUENCES]) for seed in range(100))))
        text = print_file([shrink(large, lambda candidates: list(map(frees, candidates)), 60)])[0]
        self.assertLess(len(text), len(print_file([large])[0]))
        self.assertEqual(text.count("cudaMalloc("), text.count("cudaFree("))

    def test_a_pattern_is_checked_in_both_forms(self) -> None:
        kernel = replace(kernel_of("y[i] = x[i];"), pattern="elementwise")
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "adgen")
            for passes_if, only in (("=", "with the fast paths"), ("!=", "with --no-fast-paths")):
                program.write_text(f'#!/bin/sh\n[ "$3" {passes_if} --no-fast-paths ] && echo ok random.cu:4\n')
                program.chmod(0o755)
                (result,) = Runner(program).check([kernel])
                self.assertEqual((result.outcome, result.only), (Outcome.CRASH, only))

    def test_widening_keeps_casts_and_their_sizes_in_step(self) -> None:
        narrow = kernel_of("int4 bits;\nmemcpy(&bits, x, 4 * sizeof(float));\ny[i] = __int_as_float(bits.x);")
        text = print_file([replace(narrow, widened=True)])[0]
        for wide in ("longlong4 bits;", "4 * sizeof(double)", "__longlong_as_double(bits.x)"):
            self.assertIn(wide, text)

    def test_widening_changes_only_the_types(self) -> None:
        narrow = kernel_of("float v = erff(x[i]) * 0.5f + erf(1e-05f);\ny[i & 0x1f] = v;")
        text = print_file([replace(narrow, widened=True)])[0]
        self.assertIn("double v = erf(x[i]) * 0.5 + erf(1e-05);", text)
        self.assertIn("y[i & 0x1f] = v;", text)

    def test_each_kernel_in_a_file_gets_its_own_verdict(self) -> None:
        cases = {
            "y[i] = x[i] * x[i];": Outcome.PASSED,
            'float v = x[i];\nasm("ex2.approx.f32 %0, %0;" : "+f"(v));\ny[i] = v;': Outcome.REFUSED,
            "y[i] = x[i + 1];": Outcome.INVALID,
            "float v = x[i];\n#pragma adgen inactive\nv = v * v;\ny[i] = v + x[i];": Outcome.WRONG,
        }
        kernels = [replace(kernel_of(text), modes=(mode,)) for mode in (REVERSE, FORWARD) for text in cases]
        results = Runner(ADGEN).check(kernels)
        self.assertEqual([result.outcome for result in results], [*cases.values()] * 2)
        self.assertIn("wrong gradient", results[3].symptom[1])
        self.assertIn("wrong tangent", results[7].symptom[1])

    def test_a_run_without_a_verdict_is_a_crash(self) -> None:
        kernels = [kernel_of("y[i] = x[i];")] * 2
        for runner in (Runner(Path("/bin/true")), Runner(Path("/bin/false")), Runner(ADGEN, timeout=0.001)):
            self.assertEqual([result.outcome for result in runner.check(kernels)], [Outcome.CRASH] * 2)

    def test_a_wrong_rule_is_found_and_shrunk(self) -> None:
        rule = {"names": ["tanh", "tanhf"], "args": ["x"], "partials": ["2 - result * result"]}
        kernels = [generate(seed, PLAIN) for seed in range(100)]
        large = [kernel for kernel in kernels if 11 < print_file([kernel])[0].count(";") < 16][:8]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "wrong.json").write_text(json.dumps({"version": 1, "rules": [rule]}))
            results = Runner(ADGEN, (f"--rules={folder}/wrong.json",)).check(large)
            seed = large[[result.outcome for result in results].index(Outcome.WRONG)].seed
            options = f"--families plain --seed {seed} --count 1 --shrink 200".split()
            run = command(*options, "--rules", folder / "wrong.json", "--failures", folder)
            self.assertEqual(run.returncode, 1, run.stderr)
            small = (folder / f"wrong-{seed}.cu").read_text()
        self.assertIn("tanh", small)
        self.assertLessEqual(small.count(";"), 8, small)
