"""What each kernel was before the passes that have rewritten it.

TVM's lowering passes cannot run twice: on a flattened kernel, they shrink its buffers. Nothing in
a kernel says which of them it has been through, so that is noted as they run.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ....private.tvm import ffi
from ...common.modules import definitions
from ...common.objects import class_name
from ..instruments import watching


def kernels_of(module: Any) -> dict[str, Any]:
    """A module's TIR functions, by name."""
    return {name: each for name, each in definitions(module) if class_name(each) == "PrimFunc"}


class Host(NamedTuple):
    """The function out of which a kernel for the device was taken, as it was just before."""

    name: str
    kernel: Any


class _History:
    def __init__(self) -> None:
        #: The name of each pass that is running, with the kernels that it got.
        self._running: list[tuple[str, dict[str, Any]]] = []
        #: By the identity of a body that a pass made: that body, and the kernel that it replaced.
        #: Bodies are the key because renaming a kernel, or giving it an attribute, keeps its body.
        self.made_from: dict[int, tuple[Any, Any]] = {}
        #: The same for a kernel that a pass split off for the device: that body, and its `Host`.
        self.split_from: dict[int, tuple[Any, Host]] = {}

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
            elif (
                kernel_name not in given and (host := kernel_name.rpartition("_kernel")[0]) in given
            ):
                # TVM calls them main_kernel, main_kernel_1 and so on.
                split = kernel.body, Host(host, given[host])
                self.split_from.setdefault(ffi().identity(kernel.body), split)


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


def host_of(kernel: Any) -> Host | None:
    """None unless a pass was seen to split this kernel off, or an earlier form of it."""
    split_from = _histories[0].split_from if _histories else {}
    bodies = (ffi().identity(each.body) for each in (kernel, *earlier_forms(kernel)))
    return next((split_from[body][1] for body in bodies if body in split_from), None)
