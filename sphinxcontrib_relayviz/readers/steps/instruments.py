"""Watch every pass that runs, in whichever pass context."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from ..common.objects import text


class PassWatcher(Protocol):
    def before(self, name: str, module: Any) -> None: ...

    def after(self, name: str, module: Any) -> None: ...


@contextmanager
def watching(watcher: PassWatcher) -> Iterator[None]:
    """Tell the watcher of each pass that runs meanwhile, with the module that it gets and gives."""
    import tvm

    is_on = True

    @tvm.instrument.pass_instrument
    class Forwarder:
        def run_before_pass(self, module: Any, info: Any) -> None:
            if is_on:
                watcher.before(text(info.name), module)

        def run_after_pass(self, module: Any, info: Any) -> None:
            if is_on:
                watcher.after(text(info.name), module)

    # An instrument belongs to one context, and a pipeline may enter contexts of its own.
    context, instrument = tvm.transform.PassContext, Forwarder()
    enter, outermost = context.__enter__, context.current()

    def other_instruments(of: Any) -> list[Any]:
        return [each for each in of.instruments if not each.same_as(instrument)]

    def enter_with_instrument(self: Any) -> Any:
        entered = enter(self)
        self.override_instruments([*other_instruments(self), instrument])
        return entered

    outermost.override_instruments([*outermost.instruments, instrument])
    context.__enter__ = enter_with_instrument
    try:
        yield
    finally:
        context.__enter__, is_on = enter, False
        outermost.override_instruments(other_instruments(outermost))
