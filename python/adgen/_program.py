"""Finds the adgen program."""

import os
import shutil
import sys
from pathlib import Path


def find_program() -> Path:
    """The one that ADGEN names, else the one that came with this package."""
    wanted = os.environ.get("ADGEN") or str(Path(__file__).parent / "bin" / "adgen")
    found = shutil.which(wanted)
    if found is None:
        raise FileNotFoundError(f"there is no program {wanted}; install this package with pip, or name one in ADGEN")
    return Path(found).absolute()


def main() -> None:
    program = Path(__file__).parent / "bin" / "adgen"
    os.execv(program, [str(program), *sys.argv[1:]])
