import runpy
import subprocess
import sys
from pathlib import Path

import torch

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "gaussians" / "fit.py")
SMALL = ["--size", "64", "--gaussians", "60"]


def test_the_fit_improves(tmp_path):
    main = runpy.run_path(EXAMPLE)["main"]
    before, after = (main([*SMALL, "--steps", steps, "--picture", str(tmp_path / "fit.png")]) for steps in ("1", "40"))
    assert after > before + 3


def test_two_processes_get_the_gradients_of_one(tmp_path):
    words = [*SMALL, "--steps", "1", "--picture", str(tmp_path / "fit.png"), "--checkpoint"]
    runpy.run_path(EXAMPLE)["main"]([*words, str(tmp_path / "one.pt")])
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", EXAMPLE, *words, tmp_path / "two.pt"], check=True, timeout=240)
    one, two = (torch.load(tmp_path / name) for name in ("one.pt", "two.pt"))
    for name, (_, gradient) in one.items():
        assert name == "angles" or gradient.abs().max() > 1e-5  # round Gaussians have no angle yet
        torch.testing.assert_close(two[name][1], gradient, rtol=1e-4, atol=1e-8)
