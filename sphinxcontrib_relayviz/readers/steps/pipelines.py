"""See each pass that a pipeline runs, through a pass instrument, as the pipeline runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...private.tvm import ffi
from ..common.faults import PassError
from ..common.modules import definitions, shallow_copy
from .instruments import watching
from .passes import LabelledPass, apply_pass, stock_names

#: What TVM calls a Sequential that was given no name.
_SEQUENTIAL = "sequential"


@dataclass
class PassRun:
    """One run of one pass."""

    name: str
    #: The module that it got and the one that it gave, as objects. Later passes may change them.
    given: Any
    made: Any = None
    #: Copies of those, as they were then.
    before: Any = None
    after: Any = None
    inner: list["PassRun"] = field(default_factory=list)


def inner_steps(labelled: LabelledPass, module: Any) -> list[tuple[str, Any]]:
    """Run a pass. Gives the name of each pass within it, and the module after that one."""
    import tvm

    stack = [whole := PassRun(labelled.label, module, before=module)]
    with watching(_Recorder(stack)):
        try:
            whole.after = apply_pass(labelled, module)
        except PassError as error:
            names = [run.name for run in stack[3:] if run.name != _SEQUENTIAL]
            if not names:
                raise
            raise PassError(f"{error} (in {names[-1]})") from error.__cause__
    stock = stock_names(module)
    if isinstance(labelled.run, tvm.transform.Pass):
        # Ours is the Sequential around it, which first runs the passes that it requires.
        own = whole.inner[0].inner[-1]
        whole.inner = [] if _is_stock(own, stock) else own.inner
    return list(_steps(whole, stock))


def _steps(run: PassRun, stock: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """What a pass does itself, before, between and after those within it, is a step too."""
    module, inner = run.before, _on_the_program(run)
    for each in inner:
        if not ffi().equal(module, each.before):
            yield run.name, each.before
        if _is_pipeline(each, stock):
            yield from _steps(each, stock)
        else:
            yield each.name, each.after
        module = each.after
    if not inner or not ffi().equal(module, run.after):
        yield run.name, run.after


def _on_the_program(run: PassRun) -> list[PassRun]:
    """The passes within, but for those on modules of their own, such as a constant to fold."""
    names = {name for name, _ in definitions(run.before)}
    found = []
    for each in run.inner:
        if each.after is not None and names.intersection(dict(definitions(each.before))):
            found.append(each)
            names = set(dict(definitions(each.after)))
    # Every function pass of Relay ends by inferring types.
    is_typing = [each.name for each in found] == ["InferType"]
    return [] if is_typing and not found[0].given.same_as(run.given) else found


def _is_pipeline(run: PassRun, stock: dict[str, Any]) -> bool:
    """True for a Sequential, and for a pass that only runs others."""
    if run.name == _SEQUENTIAL:
        return bool(run.inner)
    if _is_stock(run, stock) or not run.inner:
        return False
    is_wrapper = run.inner[0].given.same_as(run.given) and run.made.same_as(run.inner[-1].made)
    return is_wrapper or any(each.name == _SEQUENTIAL for each in run.inner)


def _is_stock(run: PassRun, stock: dict[str, Any]) -> bool:
    """Users know TVM's own passes, such as FuseTIR, as one, whatever they are made of."""
    return run.name.rpartition(".")[2] in stock


class _Recorder:
    """Adds each pass that runs to the run on top of the stack."""

    def __init__(self, stack: list[PassRun]) -> None:
        self._stack = stack

    def before(self, name: str, module: Any) -> None:
        run = PassRun(name, module, before=shallow_copy(module))
        self._stack[-1].inner.append(run)
        self._stack.append(run)

    def after(self, name: str, module: Any) -> None:
        # A pass whose failure was caught has no end.
        while len(self._stack) > 1:
            run = self._stack.pop()
            if run.name == name:
                run.made, run.after = module, shallow_copy(module)
                break
