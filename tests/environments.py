"""The interpreters that `make test` sets up."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def python(name):
    """`relay` (TVM 0.19), `relax` (0.27) and `no-tvm` have Sphinx and this package too.

    `tvm-0.25` and `tvm-0.26` have TVM alone.
    """
    return str(ROOT / ".venv" / name / "bin" / "python")


RELAY = python("relay")
RELAX = python("relax")
NO_TVM = python("no-tvm")
EVERY_TVM = ("relay", "tvm-0.25", "tvm-0.26", "relax")
