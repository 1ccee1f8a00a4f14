"""The documented objects: functions, classes, terms and the like."""

import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from posixpath import basename, join
from typing import NamedTuple

from sphinx.environment import BuildEnvironment
from sphinx.util.inventory import InventoryFile

from ...errors import RelayvizError
from .urls import Address, PublishedSite

# In C and C++, a parameter is listed at the anchor of its function.
_NOT_OBJECTS = ("label", "doc", "functionParam", "templateParam")


class DocumentedObject(NamedTuple):
    domain: str
    role: str
    name: str
    address: Address

    @property
    def full_role(self) -> str:
        return self.role if self.domain == "std" else f"{self.domain}:{self.role}"


class ObjectIndex:
    """The objects that Sphinx has read or an inventory lists, by address and by name."""

    def __init__(self, env: BuildEnvironment, inventories: Iterable[Path]) -> None:
        self._env = env
        listed = [each for path in inventories for each in self._load(path)]
        #: The objects that only an inventory lists, by domain and name.
        self.listed = {(each.domain, each.name): each for each in self._unread(listed)}

    def at(self, address: Address) -> DocumentedObject | None:
        return self._by_address.get(address)

    def ending_with(self, name: str) -> list[DocumentedObject]:
        """The objects with the same last name, those that share the most of `name` first."""
        parts = name.split(".")
        return sorted(
            self._by_last_name.get(parts[-1], ()),
            key=lambda each: (
                each.name.split(".")[-2:] != parts[-2:],
                -len(set(each.name.split(".")) & set(parts)),
                len(each.name),
                each.name,
            ),
        )

    def on_page(self, docname: str) -> list[DocumentedObject]:
        return self._by_page.get(docname, [])

    def subject_of(self, docname: str) -> DocumentedObject | None:
        """The object after which autosummary would name this page, if the page documents it."""
        name = basename(docname)
        name = self._names_of_files.get(name, name)
        return next((each for each in self.on_page(docname) if each.name == name), None)

    def names(self) -> set[str]:
        return {each.name for each in (*self.listed.values(), *self._documented)}

    @cached_property
    def _names_of_files(self) -> dict[str, str]:
        files = getattr(self._env.config, "autosummary_filename_map", {})
        return {file: name for name, file in files.items()}

    @cached_property
    def _by_page(self) -> dict[str, list[DocumentedObject]]:
        index = defaultdict(list)
        for address, each in self._by_address.items():
            index[address.docname].append(each)
        return index

    @cached_property
    def _documented(self) -> list[DocumentedObject]:
        """The objects that Sphinx has read, with aliases before the names that pages show."""
        entries = [
            (priority >= 0, self._object(domain.name, kind, name, Address(docname, anchor)))
            for domain in self._env.domains.values()
            for name, _, kind, docname, anchor, priority in domain.get_objects()
        ]
        return [each for _, each in sorted(entries, key=lambda entry: entry[0]) if each]

    @cached_property
    def _by_address(self) -> dict[Address, DocumentedObject]:
        return {each.address: each for each in (*self.listed.values(), *self._documented)}

    @cached_property
    def _by_last_name(self) -> dict[str, list[DocumentedObject]]:
        index = defaultdict(list)
        for each in self._by_address.values():
            index[each.name.rpartition(".")[2]].append(each)
        return index

    def _object(
        self, domain: str, kind: str, name: str, address: Address
    ) -> DocumentedObject | None:
        if domain not in self._env.domains or kind in _NOT_OBJECTS or not address.anchor:
            return None
        role = self._env.domains[domain].role_for_objtype(kind)
        if kind == "cmdoption":  # listed as `program.--flag`
            name = name.replace(".", " ", 1)
        return DocumentedObject(domain, role, name, address) if role else None

    def _unread(self, listed: list[DocumentedObject]) -> Iterator[DocumentedObject]:
        """The inventory's objects that Sphinx has not read.

        An inventory may be old, so an object is left out if Sphinx read its library and lacks it.
        """
        documented = self._documented if listed else []
        names = {each.name for each in documented}
        parents = {each.name.rpartition(".")[0] for each in documented}
        # An alias shares its anchor with the name that the page shows, which must come last.
        for each in sorted(listed, key=lambda each: each.name == each.address.anchor):
            package, parent = each.name.partition(".")[0], each.name.rpartition(".")[0]
            removed = parent in parents and (
                package in sys.modules or PathFinder.find_spec(package)
            )
            if each.name not in names and not removed:
                yield each

    def _load(self, path: Path) -> Iterator[DocumentedObject]:
        root = "https://inventory.invalid"
        site = PublishedSite(self._env, [root])
        try:
            with path.open("rb") as stream:
                inventory = InventoryFile.load(stream, root, join)
        except (OSError, ValueError, zlib.error) as error:
            raise RelayvizError(f"{path}: not a Sphinx inventory: {error}") from error
        for qualified_kind, entries in inventory.items():
            domain, _, kind = qualified_kind.partition(":")
            for name, entry in entries.items():
                # A tuple before Sphinx 8.2.
                address = site.address(entry[2] if isinstance(entry, tuple) else entry.uri)
                if address and (found := self._object(domain, kind, name, address)):
                    yield found


def find_package(name: str) -> Path | None:
    """The folder or file of a dotted name on conf.py's `sys.path`. Nothing is imported."""
    top, *inner = name.split(".")
    try:
        spec = find_spec(top) if top.isidentifier() else None
    except ValueError:  # a module that conf.py has mocked
        return None
    for root in (spec.submodule_search_locations or [spec.origin or ""]) if spec else ():
        path = Path(root, *inner)
        for candidate in (path, path.with_suffix(".py")) if root else ():
            if candidate.exists():
                return candidate
    return None
