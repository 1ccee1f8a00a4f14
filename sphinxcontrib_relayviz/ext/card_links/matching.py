"""Matches the project's ``:relay-node:`` links with its diagrams."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from ...selector import parse_selectors
from ..diagrams.conditions import excluding
from ..diagrams.drawings import Finished
from ..diagrams.requests import CardLink, DiagramRequest, pages
from .targets import anchor_id, normal_name, split_target


class Checked(NamedTuple):
    link: CardLink
    #: The page and the id, if it leads anywhere.
    destination: tuple[str, str] | None
    problem: str


def wanted_anchors(env: BuildEnvironment) -> dict[tuple[str, int], dict[str, str]]:
    """For each diagram, the ids that prose links to, each with its selector."""
    anchors = defaultdict[tuple[str, int], dict[str, str]](dict)
    for link, request, selector, problem in _links(env):
        if request and not problem:
            anchors[request.key][anchor_id(link.target)] = selector
    return anchors


def check(
    app: Sphinx, results: Mapping[tuple[str, int], object], has_anchors: bool
) -> Iterator[Checked]:
    """Each link of the project, with where it leads and what is wrong with it.

    Without ``has_anchors``, as in a PDF, a link leads to the whole figure.
    """
    labels = app.env.domaindata["std"]["anonlabels"]
    for link, request, selector, problem in _links(app.env):
        destination = None
        if request and (condition := excluding(app, request.conditions)):
            # Text has no links that could be dead.
            if app.builder.format in ("html", "latex") and not excluding(app, link.conditions):
                around = f"{condition.directive}:: {condition.expression}".strip()
                problem = problem or (
                    f"that diagram stands in '{around}', which this build leaves out. "
                    "Put the link under the same condition"
                )
        elif request:
            destination = labels.get(normal_name(request.options["name"]))
            result, anchor = results.get(request.key), anchor_id(link.target)
            if isinstance(result, Finished) and anchor not in result.drawing.anchors:
                problem = problem or f"{selector!r} matches nothing in that diagram"
            elif isinstance(result, Finished) and has_anchors:
                destination = request.docname, anchor
        yield Checked(link, destination, problem)


def _links(env: BuildEnvironment) -> Iterator[tuple[CardLink, DiagramRequest | None, str, str]]:
    """Each link, with its diagram, its selector, and what is wrong with it as written."""
    every = [page for _, page in sorted(pages(env).items())]
    named = {
        normal_name(request.options["name"]): request
        for page in every
        for request in page.requests
        if "name" in request.options and not request.options.get("no-graph")
    }
    names = set(named)
    for link in (link for page in every for link in page.links):
        name, selector = split_target(link.target, names)
        yield link, named.get(name), selector, _problem(name, selector, names)


def _problem(name: str, selector: str, names: set[str]) -> str:
    if not selector:
        return "write the diagram's name, a colon and a selector"
    if name not in names:
        return f"no diagram has the name {name!r}"
    try:
        parse_selectors(selector)
    except ValueError as error:
        return str(error)
    return ""
