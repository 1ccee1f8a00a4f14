"""What the readers ask about a project that carries a TVM of its own, and extends it."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from ...indexing import Buffer, Layout


class Thread(NamedTuple):
    """One index of the threads that a kernel launches."""

    #: The statement that brings its variable in.
    stmt: Any
    variable: Any
    extent: Any
    #: ``threadIdx.x`` and the like.
    tag: str


class Launch(NamedTuple):
    """A statement that runs its body in each of some threads."""

    threads: Sequence[Thread]
    body: Any


class Vendor:
    """Each method answers for plain TVM. A module in ``vendors`` overrides those that it needs."""

    #: The package that carries the TVM. The vendor is asked once the author's code imports that.
    package = ""
    #: The modules that hold its passes. Their names overrule TVM's, and later ones earlier ones.
    pass_modules: Sequence[str] = ()
    #: The storage scope of a thread's own scalar variables.
    variable_scope = "local"
    #: Whether a buffer may be a view of another with no statement that declares it.
    has_undeclared_views = False
    #: The intrinsics that leave a loop, without their namespace.
    breaks: Sequence[str] = ()

    # Its objects.

    def holds_kernel(self, value: Any) -> bool:
        """Whether the value is one of its objects that stand for a TIR function."""
        return False

    def kernel_in(self, value: Any) -> Any:
        """The TIR function of a value for which `holds_kernel` is true."""
        raise NotImplementedError

    def is_layout(self, value: Any) -> bool:
        """Whether the value is one of its layouts."""
        return False

    def read_layout(self, layout: Any, write: Any) -> Buffer:
        """One of its layouts, with its shape. ``write`` is a ``FormulaWriter``."""
        raise NotImplementedError

    # Its kernels. What their calls do is in the register of intrinsics.

    def owns(self, function: Any) -> bool:
        """Whether a TIR function is in its language, and so takes its passes and its compiler."""
        return False

    def launch(self, stmt: Any) -> Launch | None:
        """The threads that a ``SeqStmt`` launches, if it is the vendor's way to do so."""
        return None

    def is_scope(self, block: Any) -> bool:
        """Whether a block only encloses statements, each of which deserves a card."""
        return False

    def is_shared_loop(self, loop: Any) -> bool:
        """Whether a CTA's threads divide the loop's passes among them, and do not each run all."""
        return False

    def pipeline_stages(self, loop: Any) -> tuple[str, int] | None:
        """For a software pipeline: the loop's annotation that says so, and how many stages."""
        return None

    def layouts(self, function: Any, write: Any) -> Mapping[Any, Layout | None]:
        """By storage, the layouts that the buffers do not state. None for one yet to be chosen."""
        return {}

    def caveat(self, function: Any) -> str:
        """What a picture of the function's accesses must say that lowering is still to do."""
        return ""

    # Its compiler.

    def pass_context(self, module: Any) -> AbstractContextManager[Any]:
        """What its passes expect to be run within, beside TVM's ``PassContext``."""
        return nullcontext()

    def is_unlowered(self, function: Any) -> bool:
        """Whether its compiler can start from this form of a function that it `owns`."""
        raise NotImplementedError

    def source(self, function: Any, target: Any) -> str:
        """The code that its compiler generates for the device."""
        raise NotImplementedError


_PLAIN = Vendor()
_vendors: list[Vendor] = []


def register_vendor(added: Vendor) -> None:
    _vendors.append(added)


def vendor() -> Vendor:
    """The vendor whose package has been imported, or else one that answers for plain TVM."""
    for each in _vendors:
        if each.package in sys.modules:
            return each
    return _PLAIN
