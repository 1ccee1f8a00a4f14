"""Keep only the conversions after which Sphinx reads every page the same."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...project.builder import PAGE_SCHEME
from ..lint.findings import Finding
from ..scan import python
from ..scan.source import SourceFile
from ..site.page import ParsedPage, plain
from ..site.project import Docstring, Document, Project
from ..site.urls import Address
from .plan import Conversion, rewritten

_LINKS_DIFFER = "a link would be lost or gained"


def verify(
    project: Project, conversions: Sequence[Conversion]
) -> tuple[list[Conversion], list[Finding]]:
    """The safe conversions, and a finding for each link of the others."""
    safe: list[Conversion] = []
    reasons: dict[Conversion, str] = {}

    def admit(batch: Sequence[Conversion]) -> None:
        faults = _faults(project, [*safe, *batch])
        if not faults:
            safe.extend(batch)
        elif len(batch) == 1:
            reason = next(iter(faults.values()))
            # Something that is not ours to edit, such as a docstring, may use the definition too.
            sparing = replace(batch[0], removals=[])
            may_help = reason == _LINKS_DIFFER and batch[0].removals
            if may_help and not _faults(project, [*safe, sparing]):
                safe.append(sparing)
            else:
                reasons[batch[0]] = reason
        else:
            suspects = [each for each in batch if any(s in faults for s, _ in each.edits())]
            if not 0 < len(suspects) < len(batch):
                suspects = list(batch[len(batch) // 2 :])
            admit([each for each in batch if each not in suspects])
            admit(suspects)

    # One conversion can make another safe. Go on as a second run would, so that it need not.
    waiting = list(conversions)
    while waiting:
        reasons.clear()
        admit(waiting)
        if len(reasons) == len(waiting):
            break
        waiting = [each for each in waiting if each in reasons]
    return safe, [finding for each in waiting for finding in each.refusals(reasons[each])]


def _faults(project: Project, conversions: Sequence[Conversion]) -> dict[SourceFile, str]:
    """What goes wrong with these conversions, by the file that may be to blame."""
    texts = rewritten(conversions)
    faults = {
        source: "the script's code would change"
        for source, text in texts.items()
        if source.is_python and not _same_code(source.text, text)
    }
    if faults:
        return faults
    documents = project.try_out(texts)
    differences = {document: _difference(project, document) for document in documents}
    if project.read_again(filter(differences.get, documents)):
        return _faults(project, conversions)
    for source in texts:
        readers = project.readers(source)
        own = [
            each
            for each in documents
            if (each.source is source if isinstance(each, Docstring) else each in readers)
        ]
        if difference := next(filter(None, map(differences.get, own)), None):
            faults[source] = difference
            continue
        # An edit that Sphinx never saw changes no page, and proves nothing.
        gone = sum(
            (project.saved(each).urls - project.tried(each).urls for each in own), Counter[str]()
        )
        replaced = (plain(c.url) for c in conversions for s, _, _ in c.replacements if s is source)
        if Counter(replaced) - gone:
            faults[source] = "no page shows it as a link"
    return faults


def _same_code(old: str, new: str) -> bool:
    try:
        return python.code(old) == python.code(new)
    except SyntaxError:
        return False


def _difference(project: Project, document: Document) -> str | None:
    before, after = project.saved(document), project.tried(document)
    if len(before.links) != len(after.links):
        return _LINKS_DIFFER
    extents = [[link[:2] for link in page.links] for page in (before, after)]
    if before.content != after.content or extents[0] != extents[1]:
        return "the text of a page would change"
    for anchor, position in before.anchors.items():
        if after.anchors.get(anchor) != position and isinstance(document, str):
            return f"the published anchor {document}#{anchor} would move"
    if before.slugs != after.slugs:
        return "the slug of a Markdown heading would change"
    if after.warnings > before.warnings:
        return "Sphinx would give a new warning"
    for old, new in zip(before.links, after.links, strict=True):
        # Links within a page are to anchors, which have not moved, or are back-links.
        if old.uri == new.uri or old.uri.startswith("#"):
            continue
        was, now = (_address(project, document, link.uri) for link in (old, new))
        if was == now:
            continue
        if _place(project, project.saved, was) != _place(project, project.tried, now):
            return "a link would lead elsewhere"
    if isinstance(document, str):
        for label in after.labels - before.labels:
            if _is_shared(project, document, label):
                return f"the label {label} would be on two pages"
    return None


def _is_shared(project: Project, docname: str, label: str) -> bool:
    others = {name for source in project.sources_of[docname] for name in project.readers(source)}
    return any(label in project.tried(name).labels for name in others - {docname})


def _address(project: Project, document: Document, uri: str) -> Address | str:
    """The URI itself, if it leads out of the project."""
    on_page = document if isinstance(document, str) else None
    if uri.startswith((PAGE_SCHEME, "#")):
        docname, _, anchor = uri.removeprefix(PAGE_SCHEME).partition("#")
        return Address(docname or on_page or "", anchor)
    return project.site.address(uri, on_page) or uri


def _place(
    project: Project, read: Callable[[Document], ParsedPage], address: Address | str
) -> object:
    """A value that is equal for two addresses that take the reader to the same place."""
    if isinstance(address, str) or address.docname not in project.sources_of:
        return address
    position = read(address.docname).position(address.anchor)
    return address if position is None else (address.docname, position)
