"""How each function of kernels/operators.cu is loaded, and what it computes, for any framework's arrays."""

from pathlib import Path

SOURCE = Path(__file__).parent / "kernels" / "operators.cu"

OPTIONS = {
    "scale": {"grid": lambda n: (n + 63) // 64, "block": 64, "nullable": ["bias"]},
    "softmax": {"grid": lambda x: x.shape[0], "block": 64, "shared": 16, "shapes": {"largest": lambda rows: rows}},
    "simulate": {},
    "branch": {"grid": 1, "block": 4},
    "swing<3>": {"grid": lambda s_count: (s_count + 31) // 32, "block": 32, "options": ["--reproducible"]},
}


def simulate(xp, u, rates):
    for rate in rates:
        u = xp.tanh(u + rate * (xp.roll(u, 1) - 2 * u + xp.roll(u, -1)))
    return u, u[0] ** 2


def swing(xp, state, stiffness, dt, masses, gravity):
    x, v = state[:, 0], state[:, 1]
    for _ in range(3):
        v = v + dt * (xp.tile(gravity, (len(x) // 2,)) - stiffness * xp.sin(x) / masses - 0.25 * v)
        x = x + dt * v
    return xp.stack([x, v], 1)
