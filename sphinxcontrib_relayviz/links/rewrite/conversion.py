"""The edits that replace one link, or all the links that share a definition."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..lint.findings import BY_HAND, Finding, shown
from ..scan.markup import Link, UrlDefinition
from ..scan.source import SourceFile
from ..scan.text import TextEdit, TextRange
from ..site.project import Document
from .spelling import CrossReference, NewLabel


@dataclass(eq=False)
class Conversion:
    url: str
    target: CrossReference
    replacements: list[tuple[SourceFile, Link, str]]
    removals: list[tuple[SourceFile, UrlDefinition]]
    #: Substitutions that become the cross-reference.
    redefinitions: set[tuple[SourceFile, TextRange, str]]
    #: What must be read again to see the effect of `edits`.
    documents: frozenset[Document]

    def edits(self) -> Iterator[tuple[SourceFile, TextEdit]]:
        """The edits of this conversion, without its new label, which others may need too."""
        for source, link, text in self.replacements:
            yield from ((source, edit) for edit in link.span.replace(text))
        for source, definition in self.removals:
            yield from ((source, edit) for edit in definition.span.replace(""))
        for source, span, text in self.redefinitions:
            yield from ((source, edit) for edit in span.replace(text))

    def findings(self) -> Iterator[Finding]:
        message = f"hard-coded link to {self.url}"
        if label := self.target.new_label:
            place = f"{shown(label.source.path)}:{label.source.position(label.edit.start)[0]}"
            message += f"; it needs the label {label.name} at {place}"
        links = [(source, link.span, text) for source, link, text in self.replacements]
        for source, span, text in (*links, *self.redefinitions):
            change = {"url": self.url, "original": span.text, "replacement": text}
            yield Finding.at(source, span.start, "self-link", message, **change)
        for source, definition in self.removals:
            change = {"url": self.url, "original": definition.span.text, "replacement": ""}
            message = f"definition of {self.url}; remove it with its links"
            yield Finding.at(source, definition.span.start, "self-link", message, **change)

    def refusals(self, reason: str) -> Iterator[Finding]:
        for source, link, text in self.replacements:
            found = refusal(source, link, self.url, reason)
            yield (
                found
                if self.target.new_label
                else replace(found, suggestions=(" ".join(text.split()),))
            )


#: A change that can be verified, and refused, by itself.
Alteration = Conversion | NewLabel


def with_labels(conversions: Iterable[Conversion]) -> list[Alteration]:
    listed = list(conversions)
    return [*listed, *dict.fromkeys(filter(None, (each.target.new_label for each in listed)))]


def edits_by_file(alterations: Iterable[Alteration]) -> dict[SourceFile, set[TextEdit]]:
    edits = defaultdict(set)
    for alteration in alterations:
        for source, edit in alteration.edits():
            edits[source].add(edit)
    return dict(edits)


def refusal(source: SourceFile, link: Link | UrlDefinition, url: str, reason: str) -> Finding:
    message = f"the link to {url} is left as it is: {reason}. {BY_HAND}"
    span = link.span
    return Finding.at(source, span.start, "unconvertible", message, url=url, original=span.text)
