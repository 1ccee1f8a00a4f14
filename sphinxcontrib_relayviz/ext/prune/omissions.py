"""The signs that Sphinx has not seen all of a project's diagrams."""

import logging
import os
import re
from collections.abc import Iterator

from docutils import nodes
from sphinx.project import EXCLUDE_PATHS
from sphinx.util.logging import get_node_location
from sphinx.util.matching import Matcher

from ...project.builder import logged_warnings
from ...project.sandbox import Sandbox
from ..config import Settings
from ..diagrams.jobs import mistake_in
from ..diagrams.requests import pages

#: Mere warnings that mean a docstring or a directive's content was left out.
_LOSSES = ("autodoc", "autosummary", "myst.directive_unknown", "myst.directive_parse")


def omissions_in(app: Sandbox, settings: Settings) -> Iterator[str]:
    """A message, with its file, for each sign that Sphinx has missed a diagram."""
    yield from _unreadable(app)
    for docname in sorted(name for name, number in app.builder.warnings.items() if number):
        # The first reading only counted them.
        with logged_warnings() as records:
            app.builder.try_doc(docname)
        for record in filter(_loses_content, records):
            yield f"{_place(record) or app.env.doc2path(docname)}: {_cause(record)}"
    # A diagram with a wrong option has no key, but will want its entry once it is mended.
    for _, page in sorted(pages(app.env).items()):
        for request in page.requests:
            if mistake := mistake_in(request, settings):
                yield f"{request.source}:{request.line}: relay-graph: {mistake.text()}"


def _loses_content(record: logging.LogRecord) -> bool:
    kind = f"{getattr(record, 'type', '')}.{getattr(record, 'subtype', '')}"
    return record.levelno >= logging.ERROR or kind.startswith(_LOSSES)


def _cause(record: logging.LogRecord) -> str:
    """A warning's text without Sphinx's additions, quoted source, or a traceback's middle."""
    message = re.sub(r" \[[\w.]+\]$", "", logging.LogRecord.getMessage(record))
    first, *others = message.partition("\n\n")[0].strip().split("\n")
    return " ".join([first, *others[-1:]])


def _place(record: logging.LogRecord) -> str | None:
    location = getattr(record, "location", None)
    if isinstance(location, nodes.Node):
        return get_node_location(location)
    return location if isinstance(location, str) and ":" in location else None


def _unreadable(app: Sandbox) -> list[str]:
    """A message for each folder or page that cannot be opened. Sphinx skips those in silence."""
    config, root = app.config, app.mirror.real(app.srcdir)
    others = [*config.templates_path, *app.builder.get_asset_paths(), *EXCLUDE_PATHS]
    matcher = Matcher([*config.exclude_patterns, *others])
    errors: list[OSError] = []

    def counts(folder: str, name: str) -> bool:
        return not matcher(os.path.relpath(os.path.join(folder, name), root))

    for folder, folders, files in os.walk(root, onerror=errors.append, followlinks=True):
        folders[:] = [name for name in folders if counts(folder, name)]
        for name in files:
            if name.endswith(tuple(config.source_suffix)) and counts(folder, name):
                try:
                    os.close(os.open(os.path.join(folder, name), os.O_RDONLY))
                except OSError as error:
                    errors.append(error)
    return [f"{error.filename}: {error.strerror}" for error in errors]
