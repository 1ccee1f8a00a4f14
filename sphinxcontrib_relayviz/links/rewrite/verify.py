"""Keeps only the conversions after which Sphinx reads every page the same.

All are tried at once. Only those on a page that differs are tried again, by halves, and on all
such pages side by side. So a refusal costs a few readings of its own page, and of no other.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from ..lint.findings import Finding
from ..scan import python
from ..scan.source import SourceFile
from ..site.page import plain
from ..site.project import Document, Project
from .compare import Difference, moved_anchor
from .conversion import Alteration, Conversion, edits_by_file, with_labels
from .spelling import NewLabel
from .trial import Trial, reading_order


def verify(
    project: Project, conversions: Sequence[Conversion]
) -> tuple[list[Conversion], list[Finding]]:
    """The safe conversions, and a finding for each link of the others."""
    verifier = _Verifier(Trial(project))
    reasons = verifier.reasons
    reasons.update(_moving_anchors(project, conversions))
    reasons.update(_changing_code(with_labels(each for each in conversions if each not in reasons)))
    waiting = [each for each in conversions if each not in reasons]
    # One conversion can make another safe. Go on as a second run would, so that it need not.
    while waiting := [each for each in waiting if each.target.new_label not in reasons]:
        refused = verifier.admit(waiting)
        if len(refused) == len(waiting) and all(e.target.new_label not in reasons for e in refused):
            break
        waiting = refused
    return verifier.safe, [
        finding
        for each in conversions
        if (reason := reasons.get(each.target.new_label) or reasons.get(each))
        for finding in each.refusals(reason)
    ]


class _Verifier:
    """Sorts alterations into those that are safe and those that have a reason not to be made."""

    def __init__(self, trial: Trial) -> None:
        self.safe: list[Conversion] = []
        self.reasons: dict[Alteration | None, str] = {}
        self._trial = trial
        #: A conversion without its removals, and the conversion that it is tried in place of.
        self._originals: dict[Alteration, Conversion] = {}

    def admit(self, candidates: list[Conversion]) -> list[Conversion]:
        """Add to `safe` the candidates that pass along with it, and return the others."""
        known = set(self.safe)
        kept = [*self.safe, *candidates]
        while True:
            alterations = with_labels(kept)
            faults = self._trial.faults(alterations, self._documents(alterations))
            if not faults:
                break
            suspects = [
                e for e in alterations if not faults.keys().isdisjoint(self._trial.documents(e))
            ]
            links = [e for e in suspects if isinstance(e, Conversion) and e not in known]
            passed = self._sift(alterations, links, faults)
            # A label is seldom to blame. It costs no reading if a link on its page has passed.
            passed = self._sift(passed, [e for e in suspects if isinstance(e, NewLabel)], faults)
            if passed == alterations:  # they pass in parts, but not as a whole
                reason = faults[min(faults, key=reading_order)].reason
                self.reasons.update({self._originals.get(each, each): reason for each in suspects})
                doubted = set(suspects)
                passed = [each for each in alterations if each not in doubted]
            labels = {None, *(each for each in passed if isinstance(each, NewLabel))}
            kept = [e for e in passed if isinstance(e, Conversion) and e.target.new_label in labels]
        self.safe = kept
        admitted = {self._originals.get(each, each) for each in kept}
        for each in admitted:
            self.reasons.pop(each, None)
        return [each for each in candidates if each not in admitted]

    def _sift(
        self,
        alterations: list[Alteration],
        suspects: Sequence[Alteration],
        faults: Collection[Document],
    ) -> list[Alteration]:
        """`alterations` without those of `suspects` that fail."""
        doubted = set(suspects)
        passed = [each for each in alterations if each not in doubted]
        by_document = defaultdict(list)
        for each in suspects:
            faulty = (document for document in self._trial.documents(each) if document in faults)
            by_document[min(faulty, key=reading_order)].append(each)
        batches = list(by_document.values())
        while batches:
            busy: set[Document] = set()
            now, later = [], []
            for batch in batches:
                if busy.isdisjoint(documents := self._documents(batch)):
                    busy |= documents
                    now.append(batch)
                else:
                    later.append(batch)
            found = self._trial.faults([*passed, *(each for batch in now for each in batch)], busy)
            batches = []
            for batch in now:
                own = sorted(self._documents(batch) & found.keys(), key=reading_order)
                if own:
                    batches += filter(None, self._split(batch, found[own[0]]))
                else:
                    passed += batch
            batches += later
        return passed if set(passed) != set(alterations) else alterations

    def _split(self, batch: list[Alteration], fault: Difference) -> list[list[Alteration]]:
        """The batches to try in place of one that has failed."""
        blamed = [e for e in batch if isinstance(e, Conversion) and plain(e.url) == fault.url]
        if len(batch) > 1 and len(blamed) != 1:
            return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        culprit = blamed[0] if blamed else batch[0]
        if isinstance(culprit, Conversion) and culprit.removals and fault.changes_count:
            # Something that is not ours to edit, such as a docstring, may use the definition too.
            sparing = replace(culprit, removals=[])
            self._originals[sparing] = culprit
            return [[sparing]]
        self.reasons[self._originals.get(culprit, culprit)] = fault.reason
        return [[each for each in batch if each is not culprit]]

    def _documents(self, alterations: Iterable[Alteration]) -> set[Document]:
        return {document for each in alterations for document in self._trial.documents(each)}


def _moving_anchors(
    project: Project, conversions: Iterable[Conversion]
) -> Iterator[tuple[Conversion, str]]:
    """The conversions that would move a published anchor, each with the reason.

    This is the commonest refusal, and it shows in the page as saved, so it needs no trial.
    """
    for conversion in conversions:
        names = [link.defines for _, link, _ in conversion.replacements]
        names += [definition.name for _, definition in conversion.removals]
        for docname in sorted(each for each in conversion.documents if isinstance(each, str)):
            held = project.saved(docname).held_anchors
            if anchor := next((held[name] for name in names if name in held), None):
                yield conversion, moved_anchor(docname, anchor)
                break


def _changing_code(alterations: Sequence[Alteration]) -> Iterator[tuple[Alteration, str]]:
    code = cache(python.code)

    def broken(some: Iterable[Alteration]) -> Iterator[SourceFile]:
        for source, edits in edits_by_file(some).items():
            try:
                if source.is_python and python.code(source.rewritten(edits)) != code(source.text):
                    yield source
            except SyntaxError:
                yield source

    sources = set(broken(alterations))
    for each in alterations if sources else ():
        if any(source in sources for source, _ in each.edits()) and any(broken([each])):
            yield each, "the script's code would change"
