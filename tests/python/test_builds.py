"""Loading: the cache, and mistakes. These run adgen itself, and on the CPU."""

import subprocess

import adgen
import adgen.torch
import operators
import pytest
import torch


def test_builds_again_only_after_an_edit(tmp_path, monkeypatch):
    folder = tmp_path / "café $HOME; #1"
    folder.mkdir()
    (folder / "shape.cuh").write_text("__device__ float shape(float x) { return GAIN * x * x; }")
    (folder / "bend.cu").write_bytes(
        b'\xef\xbb\xbf#include "shape.cuh"\r\n'
        b"__global__ void bend(const float* x, float* y) { y[threadIdx.x] = shape(x[threadIdx.x]); }\r\n"
    )
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda words, **rest: commands.append(words) or run(words, **rest))

    def slope():
        clauses = "in(x) out(y) size(x: 1, y: 1)"
        bend = adgen.torch.load(folder / "bend.cu", "bend", grid=1, block=1, clauses=clauses, options=["-D", "GAIN=3"])
        x = torch.tensor([2.0], requires_grad=True)
        return torch.autograd.grad(bend(x).sum(), x)[0].item()

    assert slope() == 12
    commands.clear()
    assert (slope(), commands) == (12, [])
    (folder / "shape.cuh").write_text("__device__ float shape(float x) { return GAIN * x; }")
    assert slope() == 3


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        (
            "swing",
            {},
            adgen.BuildError,
            "several gradients of 'swing'\nnote: name one of these: physics::swing_grad<1>",
        ),
        ("scale", {"grid": 1}, TypeError, "needs its grid and block"),
        ("scale", {"grid": lambda count: 1, "block": 1}, ValueError, "grid asks for 'count'; scale offers x, bias"),
        ("scale", {"blocks": 1}, TypeError, "no argument 'blocks'"),
        ("with_global", {}, ValueError, "runs it again, .* since it reads the global 'time_step'"),
    ],
)
def test_says_what_is_wrong_with_a_load(name, options, error, words):
    with pytest.raises(error, match=words):
        adgen.torch.load(operators.SOURCE, name, **options)
