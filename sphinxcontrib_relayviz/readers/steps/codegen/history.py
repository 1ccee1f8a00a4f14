"""What each kernel was before the passes that have rewritten it.

TVM's lowering passes cannot run twice: on a flattened kernel, they shrink its buffers. Nothing in
a kernel says which of them it has been through, so that is noted as they run.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ....private.tvm import ffi
from ...common.modules import definitions
from ...common.objects import class_name
from ..instruments import watching


def kernels_of(module: Any) -> dict[str, Any]:
    """A module's TIR functions, by name."""
    return {name: each for name, each in definitions(module) if class_name(each) == "PrimFunc"}


class _History:
    def __init__(self) -> None:
        #: The name of each pass that is running, with the kernels that it got.
        self._running: list[tuple[str, dict[str, Any]]] = []
        #: By the identity of a body that a pass made: that body, and the kernel that it replaced.
        #: Bodies are the key because renaming a kernel, or giving it an attribute, keeps its body.
        self.made_from: dict[int, tuple[Any, Any]] = {}

    def before(self, name: str, module: Any) -> None:
        self._running.append((name, kernels_of(module)))

    def after(self, name: str, module: Any) -> None:
        # A pass whose failure was caught has no end.
        while self._running and self._running[-1][0] != name:
            self._running.pop()
        given = self._running.pop()[1] if self._running else {}
        for kernel_name, kernel in kernels_of(module).items():
            if kernel_name in given and not kernel.body.same_as(given[kernel_name].body):
                # An inner pass ends first, and knows the nearer ancestor.
                made = kernel.body, given[kernel_name]
                self.made_from.setdefault(ffi().identity(kernel.body), made)


_histories: list[_History] = []


@contextmanager
def keeping_history() -> Iterator[None]:
    """Note what passes do to kernels meanwhile, for `earlier_forms`. It can be nested."""
    if _histories or "tvm" not in sys.modules:
        yield
        return
    _histories.append(_History())
    try:
        with watching(_histories[0]):
            yield
    finally:
        _histories.clear()


def earlier_forms(kernel: Any) -> list[Any]:
    """The kernel before each pass that was seen to rewrite it, the latest first."""
    made_from = _histories[0].made_from if _histories else {}
    forms: dict[int, Any] = {}
    while (body := ffi().identity(kernel.body)) in made_from and body not in forms:
        kernel = forms[body] = made_from[body][1]
    return list(forms.values())
