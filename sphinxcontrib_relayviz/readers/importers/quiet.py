"""Keep an importer's warnings and prints from the author."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from ..common.quiet import captured_stderr


@contextmanager
def quietly() -> Iterator[Callable[[], str]]:
    """Gives a function that returns what native code has written so far."""
    with captured_stderr() as written, redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield written
