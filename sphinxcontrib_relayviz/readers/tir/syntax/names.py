"""What to call the tensors, buffers and variables in a formula."""

from __future__ import annotations

from typing import Any

from . import ir


class NameTable:
    """A distinct name for each tensor, buffer and variable. TVM lets many share one."""

    def __init__(self, outer: NameTable | None = None) -> None:
        self._names: dict[Any, str] = dict(outer._names) if outer else {}
        self._taken: set[str] = set(outer._taken) if outer else set()
        self._views: dict[Any, str] = outer._views if outer else {}

    def declare(self, thing: Any, wanted: str = "") -> str:
        """Give a name that nothing else here has: ``compute``, then ``compute_1``."""
        if (key := ir.storage(thing)) not in self._names:
            self.assign(thing, self._unused(wanted or str(thing.name) or "v"))
        return self._names[key]

    def declare_view(self, view: Any, viewed: Any) -> None:
        """Name a view apart from what it views, unless it only flattens that."""
        if view.same_as(viewed):
            return
        if str(view.name) in {"", str(viewed.name)} and len(view.shape) == 1:
            self._views[view] = self[viewed]
        else:
            self._views[view] = self._unused(str(view.name) or self[viewed])
            self._taken.add(self._views[view])
        # Before TVM 0.26, a matched buffer has a pointer of its own.
        self._names.setdefault(ir.storage(view), self._views[view])

    def assign(self, thing: Any, name: str) -> None:
        self._names[ir.storage(thing)] = name
        self._taken.add(name)

    def __getitem__(self, thing: Any) -> str:
        if self._views and thing in self._views:
            return self._views[thing]
        return self._names.get(ir.storage(thing)) or str(thing.name)

    def _unused(self, wanted: str) -> str:
        name, count = wanted, 0
        while name in self._taken:
            count += 1
            name = f"{wanted}_{count}"
        return name
