"""Finds the mistakes that people make when they write cross-references by hand.

A pattern finds suspects in a file's text. Only then is the file scanned, to leave out code, and
its page read, to see whether Sphinx resolves the reference after all.
"""

import builtins
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property

from docutils.nodes import fully_normalize_name

from ...private.docutils import registered_roles
from ..scan.labels import labels_in
from ..scan.markup import Syntax
from ..scan.source import FileKind, SourceFile
from ..scan.text import LinePart
from ..site.objects import DocumentedObject, find_package
from ..site.project import Project
from .findings import Finding, shown
from .similar import SimilarNames

_NAME = r"[a-zA-Z][-\w+.]*(?::[-\w+.]+)*"
_ROLE = re.compile(
    rf"(?<![\w:`\\])(?:(?P<colon>:)?(?P<rest>{_NAME}):|\{{(?P<myst>{_NAME})\}})"
    r"(?P<quoted>`(?P<content>[^`]+)`)(?![`_])"
)
_ROLE_DEFINITION = re.compile(r"(?:\.\. +role::|\{role\}) +([-\w+.:]+)")
_LABEL_WITHOUT_COLON = re.compile(r"\.\. +_[^\s:`][^:\r\n]*?(?=[ \t]*\r?$)", re.MULTILINE)


class MistakeFinder:
    """Iterates over the findings for a project's roles and labels."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._labels = project.env.domaindata["std"]["anonlabels"]

    def __iter__(self) -> Iterator[Finding]:
        for source in self._project.sources:
            yield from self._labels_without_colon(source)
            for match in _ROLE.finditer(source.text):
                finding = self._role_mistake(source, match)
                if finding and not source.opts_out(LinePart(match.start(), match[0])):
                    yield finding
        yield from self._duplicate_labels()

    def _role_mistake(self, source: SourceFile, match: re.Match[str]) -> Finding | None:
        role = match["rest"] or match["myst"]
        if match["myst"] and source.syntax is not Syntax.MYST:
            return None
        if source.kind is FileKind.GALLERY_SCRIPT and _is_in_comment(source, match.start()):
            if not (match["colon"] or role in self._reference_roles):
                return None
            message = "a role in a code comment is shown raw"
            return _finding(source, match, "role-in-comment", message)
        if match["rest"] and not match["colon"]:
            if role not in self._reference_roles or not _is_role(source, match):
                return None
            message = f"the role :{role}: lacks its leading colon"
            return _finding(source, match, "missing-colon", message, replacement=f":{match[0]}")
        if role.lower() not in self._known_roles and not role.startswith("external"):
            return self._unknown_role(source, match, role)
        if match["content"].startswith("!"):
            return None
        target = _target(match)
        if role.removeprefix("std:") in ("ref", "numref"):
            return self._missing_label(source, match, fully_normalize_name(target))
        if role.removeprefix("py:") in self._project.env.domains["py"].roles:
            return self._short_name(source, match, role, target.lstrip("~").removesuffix("()"))
        return None

    def _unknown_role(self, source: SourceFile, match: re.Match[str], role: str) -> Finding | None:
        if not _is_role(source, match):
            return None
        message = f"there is no role :{role}:"
        if meant := self._roles_of_types.get(role):  # as `:py:method:` is written for `:py:meth:`
            is_sure = True
        else:
            known = (sorted(self._reference_roles), sorted(self._known_roles))
            close = [each for roles in known for each in get_close_matches(role, roles, 1, 0.65)]
            meant = close[0] if close else ""
            # It may well be the role of an extension that is not enabled.
            is_sure = self._has_target(meant, _target(match))
        if is_sure:
            replacement = match[0].replace(role, meant, 1)
            return _finding(source, match, "unknown-role", message, replacement=replacement)
        guesses = (f":{meant}:",) if meant else ()
        return _finding(source, match, "unknown-role", message, suggestions=guesses)

    def _has_target(self, role: str, target: str) -> bool:
        if role.removeprefix("std:") in ("ref", "numref"):
            return fully_normalize_name(target) in self._labels
        if role.removeprefix("std:") == "doc":
            return any(name.endswith(target.lstrip("./")) for name in self._project.sources_of)
        objects = self._project.objects.ending_with(target.lstrip("~.").removesuffix("()"))
        return any(role in (each.role, each.full_role) for each in objects)

    def _missing_label(
        self, source: SourceFile, match: re.Match[str], label: str
    ) -> Finding | None:
        unread = self._project.app.unread_inventories
        if label in self._labels or label.partition(":")[0] in unread:
            return None
        if label in self._withheld_labels or not self._fails(source, match, label):
            return None
        similar = tuple(self._label_names.close_to(label))
        message, level = f"there is no label {label}", "warning"
        if unread and not similar:
            message, level = f"{message}, unless intersphinx has it", "notice"
        return _finding(source, match, "undefined-label", message, suggestions=similar, level=level)

    def _short_name(
        self, source: SourceFile, match: re.Match[str], role: str, name: str
    ) -> Finding | None:
        full = [
            each
            for each in self._project.objects.ending_with(name)
            if each.domain == "py" and each.name.endswith(f".{name}")
            if role.endswith("obj") or role.endswith("mod") == (each.role == "mod")
        ]
        first = name.partition(".")[0]
        if not full or hasattr(builtins, first) or first in sys.stdlib_module_names:
            return None
        unread = self._project.app.unread_inventories
        may_be_foreign = any(self._begins_with_module(each, name) for each in full)
        if may_be_foreign and (first in self._intersphinx_names or _is_importable(first)):
            return None
        if not self._fails(source, match, name):
            return None
        names = tuple(each.name for each in full[:3])
        if may_be_foreign and (unread or name == first):
            message = f"{name} needs its full name, unless it is another project's"
            return _finding(source, match, "short-name", message, suggestions=names, level="notice")
        head, _, tail = match[0].rpartition(name)
        only = head + names[0] + tail if len(names) == 1 else None
        message = f"{name} does not resolve: it needs its full name"
        others = () if only else names
        return _finding(source, match, "short-name", message, replacement=only, suggestions=others)

    def _begins_with_module(self, found: DocumentedObject, name: str) -> bool:
        """Whether `name` starts with the name of a module, and so may be another project's.

        `numpy.sum` does, where the project documents `kit.numpy.sum`.
        """
        owner = found.name.removesuffix(name) + name.partition(".")[0]
        namesakes = self._project.objects.ending_with(owner)
        return not any(each.name == owner and each.role != "mod" for each in namesakes)

    def _fails(self, source: SourceFile, match: re.Match[str], target: str) -> bool:
        if not _is_role(source, match):
            return False
        pages = map(self._project.saved, sorted(self._project.readers(source)))
        return any(target in page.unresolved for page in pages)

    def _labels_without_colon(self, source: SourceFile) -> Iterator[Finding]:
        for match in _LABEL_WITHOUT_COLON.finditer(source.text):
            line = LinePart(match.start(), "")
            if source.syntax_at(line.start) and not source.opts_out(line):
                message = "this label lacks its colon, so it is a comment"
                yield _finding(source, match, "label-colon", message, replacement=f"{match[0]}:")

    def _duplicate_labels(self) -> Iterator[Finding]:
        for name, places in self._project.repeated_labels.items():
            for source, offset in places:
                if self._project.excludes(source.path) or source.opts_out(LinePart(offset, "")):
                    continue
                others = ", ".join(
                    f"{shown(other.path)}:{other.position(start)[0]}"
                    for other, start in places
                    if (other, start) != (source, offset)
                )
                message = f"the label {name} is also defined at {others}"
                yield Finding.at(source, offset, "duplicate-label", message)

    @cached_property
    def _label_names(self) -> SimilarNames:
        return SimilarNames(self._labels)

    @cached_property
    def _withheld_labels(self) -> set[str]:
        """The labels on pages that git ignores, which a step before Sphinx may generate."""
        texts = (
            path.read_text("utf-8", "replace") for path in self._project.app.generated.withheld
        )
        return {name for text in texts for name, _ in labels_in(text)}

    @cached_property
    def _intersphinx_names(self) -> set[str]:
        mapping = getattr(self._project.env.config, "intersphinx_mapping", ())
        return {*mapping, *self._project.app.unread_inventories}

    @cached_property
    def _roles_of_types(self) -> dict[str, str]:
        """The role for each type of object, with its domain and, for Python's, without."""
        roles = {
            f"{domain.name}:{kind}": f"{domain.name}:{role}"
            for domain in self._project.env.domains.values()
            for kind in domain.object_types
            if (role := domain.role_for_objtype(kind))
        }
        short = {kind[3:]: role[3:] for kind, role in roles.items() if kind.startswith("py:")}
        return roles | short

    @cached_property
    def _reference_roles(self) -> set[str]:
        domains = self._project.env.domains.values()
        qualified = {f"{domain.name}:{role}" for domain in domains for role in domain.roles if role}
        return qualified | {name.partition(":")[2] for name in qualified} | {"any", "relay-node"}

    @cached_property
    def _known_roles(self) -> set[str]:
        config = self._project.env.config
        texts = [f"{config.rst_prolog}\n{config.rst_epilog}"]
        texts += [source.text for source in (*self._project.docnames_of, *self._project.modules)]
        defined = {name.lower() for text in texts for name in _ROLE_DEFINITION.findall(text)}
        return self._reference_roles | registered_roles() | defined | {"sub-ref"}


def _target(role: re.Match[str]) -> str:
    content = " ".join(re.sub(r"\n#", " ", role["content"]).split())
    return titled[1] if (titled := re.search(r"(?<!\\)<([^<]*)>$", content)) else content


def _is_role(source: SourceFile, match: re.Match[str]) -> bool:
    """Whether the match is in prose of the syntax that it looks like."""
    return source.syntax_at(match.start("quoted")) is (
        Syntax.MYST if match["myst"] else Syntax.REST
    )


def _is_importable(name: str) -> bool:
    """A mere folder on `sys.path` does not count."""
    place = find_package(name)
    return place is not None and (place.is_file() or (place / "__init__.py").is_file())


def _is_in_comment(source: SourceFile, offset: int) -> bool:
    # Most roles are in text blocks, which is quicker to tell.
    if source.syntax_at(source.text.index("`", offset)):
        return False
    return any(comment.start <= offset < comment.end for comment in source.code_comments)


def _finding(
    source: SourceFile, match: re.Match[str], kind: str, message: str, **rest: object
) -> Finding:
    return Finding.at(source, match.start(), kind, message, original=match[0], **rest)
