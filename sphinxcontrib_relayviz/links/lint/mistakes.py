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
from ..scan.source import FileKind, SourceFile
from ..scan.text import LinePart
from ..site.project import Project
from .findings import Finding, shown

_NAME = r"[a-zA-Z][-\w+.]*(?::[-\w+.]+)*"
_ROLE = re.compile(
    rf"(?<![\w:`\\])(?:(?P<colon>:)?(?P<rest>{_NAME}):|\{{(?P<myst>{_NAME})\}})"
    r"(?P<quoted>`(?P<content>[^`]+)`)(?![`_])"
)
_ROLE_DEFINITION = re.compile(r"(?:\.\. +role::|\{role\}) +([-\w+.:]+)")
_LABEL_WITHOUT_COLON = re.compile(r"\.\. +_[^\s:`][^:\r\n]*?(?=[ \t]*\r?$)", re.MULTILINE)


class MistakeFinder:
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
        if match["myst"] and source.kind is not FileKind.MARKDOWN:
            return None
        if source.kind is FileKind.GALLERY_SCRIPT and _is_in_comment(source, match.start()):
            if not (match["colon"] or role in self._reference_roles):
                return None
            message = "a role in a code comment is shown raw"
            return _finding(source, match, "role-in-comment", message)
        if match["rest"] and not match["colon"]:
            if role not in self._reference_roles or not _is_prose(source, match.start("quoted")):
                return None
            message = f"the role :{role}: lacks its leading colon"
            return _finding(source, match, "missing-colon", message, replacement=f":{match[0]}")
        if role.lower() not in self._known_roles and not role.startswith("external"):
            return self._unknown_role(source, match, role)
        content = " ".join(re.sub(r"\n#", " ", match["content"]).split())
        target = titled[1] if (titled := re.search(r"(?<!\\)<([^<]*)>$", content)) else content
        if content.startswith("!"):
            return None
        if role.removeprefix("std:") in ("ref", "numref"):
            return self._missing_label(source, match, fully_normalize_name(target))
        if role.removeprefix("py:") in self._project.env.domains["py"].roles:
            return self._short_name(source, match, target.lstrip("~").removesuffix("()"))
        return None

    def _unknown_role(self, source: SourceFile, match: re.Match[str], role: str) -> Finding | None:
        if not _is_prose(source, match.start("quoted")):
            return None
        prefixes = sorted(filter(role.startswith, self._reference_roles), key=len)
        likely = (
            prefixes[-1:]
            or get_close_matches(role, sorted(self._reference_roles), n=1)
            or get_close_matches(role, sorted(self._known_roles), n=1)
        )
        replacement = match[0].replace(role, likely[0], 1) if likely else None
        message = f"there is no role :{role}:"
        return _finding(source, match, "unknown-role", message, replacement=replacement)

    def _missing_label(
        self, source: SourceFile, match: re.Match[str], label: str
    ) -> Finding | None:
        unread = self._project.app.unread_inventories
        if label in self._labels or label.partition(":")[0] in unread:
            return None
        if not self._fails(source, match, label):
            return None
        similar = tuple(get_close_matches(label, self._labels, cutoff=0.75))
        message, level = f"there is no label {label}", "warning"
        if unread and not similar:
            message, level = f"{message}, unless intersphinx has it", "notice"
        return _finding(source, match, "undefined-label", message, suggestions=similar, level=level)

    def _short_name(self, source: SourceFile, match: re.Match[str], name: str) -> Finding | None:
        objects = self._project.objects.ending_with(name)
        full = [each.name for each in objects if each.name.endswith(f".{name}")]
        first = name.partition(".")[0]
        if not full or hasattr(builtins, first) or first in sys.stdlib_module_names:
            return None
        if not self._fails(source, match, name):
            return None
        head, _, tail = match[0].rpartition(name)
        only = head + full[0] + tail if len(full) == 1 else None
        message = f"{name} does not resolve: it needs its full name"
        others = () if only else tuple(full[:3])
        return _finding(source, match, "short-name", message, replacement=only, suggestions=others)

    def _fails(self, source: SourceFile, match: re.Match[str], target: str) -> bool:
        if not _is_prose(source, match.start("quoted")):
            return False
        pages = map(self._project.saved, sorted(self._project.readers(source)))
        return any(target in page.unresolved for page in pages)

    def _labels_without_colon(self, source: SourceFile) -> Iterator[Finding]:
        for match in _LABEL_WITHOUT_COLON.finditer(source.text):
            line = LinePart(match.start(), "")
            if _is_prose(source, line.start) and not source.opts_out(line):
                message = "this label lacks its colon, so it is a comment"
                yield _finding(source, match, "label-colon", message, replacement=f"{match[0]}:")

    def _duplicate_labels(self) -> Iterator[Finding]:
        for name, places in self._project.repeated_labels.items():
            for source, offset in places:
                if self._project.excludes(source.path) or source.opts_out(LinePart(offset, "")):
                    continue
                others = ", ".join(
                    f"{shown(other.path)}:{other.row(start) + 1}"
                    for other, start in places
                    if (other, start) != (source, offset)
                )
                message = f"the label {name} is also defined at {others}"
                yield Finding.at(source, offset, "duplicate-label", message)

    @cached_property
    def _reference_roles(self) -> set[str]:
        domains = self._project.env.domains.values()
        qualified = {f"{domain.name}:{role}" for domain in domains for role in domain.roles}
        return qualified | {name.partition(":")[2] for name in qualified} | {"any", "relay-node"}

    @cached_property
    def _known_roles(self) -> set[str]:
        config = self._project.env.config
        texts = [f"{config.rst_prolog}\n{config.rst_epilog}"]
        texts += [source.text for source in (*self._project.docnames_of, *self._project.modules)]
        defined = {name.lower() for text in texts for name in _ROLE_DEFINITION.findall(text)}
        return self._reference_roles | registered_roles() | defined | {"sub-ref"}


def _is_prose(source: SourceFile, offset: int) -> bool:
    return any(offset in markup.marks for markup in source.markups)


def _is_in_comment(source: SourceFile, offset: int) -> bool:
    # Most roles are in text blocks, which is quicker to tell.
    if _is_prose(source, source.text.index("`", offset)):
        return False
    return any(comment.start <= offset < comment.end for comment in source.code_comments)


def _finding(
    source: SourceFile, match: re.Match[str], kind: str, message: str, **rest: object
) -> Finding:
    return Finding.at(source, match.start(), kind, message, original=match[0], **rest)
