"""Call `relayviz` in a process of its own, as a shell would."""

import os
import subprocess
import sys
from typing import NamedTuple


class Called(NamedTuple):
    status: int
    out: str
    errors: str


def command(*arguments, python=sys.executable):
    return [python, "-m", "sphinxcontrib_relayviz", *map(str, arguments)]


def relayviz(*arguments, python=sys.executable, env=None, **options):
    done = subprocess.run(
        command(*arguments, python=python),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {}),
        timeout=600,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return Called(done.returncode, done.stdout, done.stderr)


def render(*arguments, **options):
    """What it prints. It must succeed, with no warning."""
    called = relayviz("render", *arguments, **options)
    assert (called.status, called.errors) == (0, "")
    return called.out
