"""Has Sphinx read a project's pages and docstrings, and resolve their cross-references."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.readers.standalone import Reader
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransformer
from sphinx.transforms.post_transforms import ReferencesResolver
from sphinx.util.docutils import LoggingReporter, sphinx_domains

from ...project.builder import PAGE_SCHEME, logged_warnings
from ...project.failures import explaining_failures
from ...project.sandbox import Sandbox
from .leftovers import Leftovers
from .objects import ObjectIndex
from .page import ParsedPage, is_html_link

#: A callback that takes the name of a task, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

_NO_PAGE = "<docstring>"
# These take almost a third of the time, and change no link, anchor or word.
_NEEDLESS_TRANSFORMS = (
    "ApplySourceWorkaround",
    "AutoIndexUpgrader",
    "DoctestTransform",
    "FilterSystemMessages",
    "FootnoteDocnameUpdater",
    "PreserveTranslatableMessages",
    "RemoveTranslatableInline",
    "SphinxSmartQuotes",
    "TranslationProgressTotaliser",
)


class PageReader:
    """Reads the project once when it is made, and then any page again on request."""

    def __init__(self, app: Sandbox, inventories: Sequence[Path], progress: Progress) -> None:
        self.app, self._env, self.progress = app, app.env, progress
        #: What autodoc gets in place of a docstring. Modules stay imported, so it reads no file.
        self.new_docstrings: dict[str, str] = {}
        self._shown_on: dict[int, set[str]] = defaultdict(set)
        self._unresolved: set[str] = set()
        transforms = app.registry.get_transforms()
        transforms[:] = [each for each in transforms if each.__name__ not in _NEEDLESS_TRANSFORMS]
        if "sphinx.ext.linkcode" in app.extensions:
            # It would look up lines of the imported module in a file that has changed.
            app.config.linkcode_resolve = lambda domain, info: None
        if "sphinx.ext.autodoc" in app.extensions:
            app.connect("autodoc-process-docstring", self._swap_docstring, priority=0)
        self._read_all()
        leftovers = Leftovers(app)
        app.generated.add(leftovers.stubs)
        #: The files that only an earlier build has left, which count as absent.
        self.absent = {*app.generated.withheld, *leftovers.remove_stale()}
        self.objects = ObjectIndex(app.env, inventories)
        app.connect("missing-reference", self._resolve_from_inventory, priority=900)

    def pages_with(self, docstring: str) -> set[str]:
        """The pages that show a docstring, among those that were not taken from `--doctrees`."""
        return self._shown_on.get(hash(words(docstring)), set())

    def may_show(self, docname: str, hosts: Collection[str]) -> bool:
        """A quick test of whether a page names one of the hosts, which spares parsing most."""
        saved = self.app.builder.saved_doctree(docname)
        return any(f"//{host}".encode() in saved for host in hosts)

    def has_read(self, docname: str) -> bool:
        return docname in self.app.builder.warnings

    def read_again(self, docname: str) -> ParsedPage:
        """The page as its files in the sandbox are now."""
        with explaining_failures(self.app.mirror, self.app.source_dir):
            return self._resolved(docname, self.app.builder.try_doc(docname))

    def page(self, docname: str) -> ParsedPage:
        """The page as it was first read."""
        return self._resolved(docname, self.app.builder.doctree(docname))

    def expect_label(self, name: str, docname: str) -> None:
        """Let references to a label resolve before its page is read, which then replaces this."""
        labels = self._env.domaindata["std"]
        labels["anonlabels"][name], labels["labels"][name] = (docname, name), (docname, name, name)

    def docstring(self, value: str) -> ParsedPage:
        """Parse a docstring by itself, for when no page shows it."""
        self._env.prepare_settings(_NO_PAGE)
        parts = (self._env.config.rst_prolog, inspect.cleandoc(value), self._env.config.rst_epilog)
        text = "\n\n".join(filter(None, parts))
        with sphinx_domains(self._env):
            doctree = publish_doctree(text, settings=self._docstring_settings.copy())
        if "::" in text:  # only a directive can have documented an object, and this is slow
            self._env.clear_doc(_NO_PAGE)
        return self._resolved(_NO_PAGE, doctree)

    @cached_property
    def _docstring_settings(self) -> Any:
        settings = get_default_settings(Parser, Reader)
        vars(settings).update(self._env.settings, report_level=5, input_encoding="unicode")
        vars(settings).update(output_encoding="unicode", traceback=True)
        return settings

    def _read_all(self) -> None:
        waiting: list[str] = []

        def note_pages(app: Sphinx, env: object, docnames: list[str]) -> None:
            waiting[:] = docnames

        def report(app: Sphinx, doctree: nodes.document) -> None:
            self.progress("reading pages", len(self.app.builder.warnings) + 1, len(waiting))

        listeners = [
            self.app.connect("env-before-read-docs", note_pages, priority=900),
            self.app.connect("doctree-read", report),
        ]
        self.app.read()
        for listener in listeners:
            self.app.disconnect(listener)

    def _swap_docstring(self, app: Sphinx, *arguments: Any) -> None:
        lines = arguments[-1]
        key = words(" ".join(lines))
        self._shown_on[hash(key)].add(self._env.docname)
        if key in self.new_docstrings:
            lines[:] = [*inspect.cleandoc(self.new_docstrings[key]).splitlines(), ""]

    def _resolved(self, docname: str, doctree: nodes.document) -> ParsedPage:
        self._env.prepare_settings(docname)
        doctree.settings.env = self._env
        doctree.reporter = LoggingReporter(docname)
        references = list(doctree.findall(addnodes.pending_xref))
        for link in filter(is_html_link, references):
            link.replace_self(nodes.reference("", "", *link.children, refuri=link["reftarget"]))

        self._unresolved = set()
        transformer = SphinxTransformer(doctree)
        transformer.set_environment(self._env)
        transforms = self.app.registry.get_post_transforms() if references else []
        transformer.add_transforms([t for t in transforms if issubclass(t, ReferencesResolver)])
        with logged_warnings() as warnings:
            transformer.apply_transforms()
        logged = self.app.builder.warnings[docname] + len(warnings)
        return ParsedPage(doctree, self._unresolved, logged)

    def _resolve_from_inventory(
        self, app: Sphinx, env: object, node: addnodes.pending_xref, text: nodes.Element
    ) -> nodes.reference | None:
        listed = self.objects.listed.get((node.get("refdomain", ""), node["reftarget"]))
        if listed is None:
            self._unresolved.add(node["reftarget"])
            return None
        uri = f"{PAGE_SCHEME}{listed.address.docname}#{listed.address.anchor}"
        return nodes.reference("", "", text, internal=True, refuri=uri)


def words(docstring: str) -> str:
    """A docstring without its layout, which autodoc changes."""
    return " ".join(docstring.split())
