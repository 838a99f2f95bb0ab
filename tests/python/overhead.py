"""Prints the host's time for a call of an operator, and for the same launch through the C interface alone."""

import statistics
import time
from collections.abc import Callable

import adgen.torch
import operators
import torch
from adgen._library import Launch


def microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        for _ in range(200):
            call()
        times.append((time.perf_counter() - start) / 200 * 1e6)
        if torch.cuda.is_available():
            torch.cuda.synchronize()
    return statistics.median(times)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    scale = adgen.torch.load(operators.SOURCE, "scale", grid=1, block=64, nullable=["bias"])
    x, y, mask = (torch.ones(64, dtype=torch.float64, device=device) for _ in range(3))
    wanted = x.clone().requires_grad_()
    launch, bare = Launch((1, 1, 1), (64, 1, 1)), scale._binding.primary.forward
    pointers = x.data_ptr(), 2.0, None, mask.data_ptr(), y.data_ptr(), 64
    calls: dict[str, Callable[[], object]] = {
        "the launch alone": lambda: bare(launch, *pointers),
        "operator, no gradient": lambda: scale(x, 2.0, None, mask, 64),
        "operator, recording for autograd": lambda: scale(wanted, 2.0, None, mask, 64),
        "operator and its backward": lambda: torch.autograd.grad(scale(wanted, 2.0, None, mask, 64), wanted, y),
        "torch.sin and its backward": lambda: torch.autograd.grad(wanted.sin(), wanted, y),
    }
    torch.autograd.set_multithreading_enabled(False)  # or the time to wake a thread would swamp the rest
    for name, call in calls.items():
        print(f"{microseconds(call):7.1f} us  {name}")


if __name__ == "__main__":
    main()
