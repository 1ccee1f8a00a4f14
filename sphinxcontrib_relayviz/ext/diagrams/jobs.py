"""Turns a page's requests into the runner's jobs."""

import os
import re
from collections.abc import Iterator, Sequence

from ...errors import Diagnostic
from ...limits import draws_all
from ...options import read_options
from ...runner.jobs import Job, Snippet
from ..config import Settings
from .requests import DiagramRequest, PageRequests


def mistake_in(request: DiagramRequest, settings: Settings) -> Diagnostic | None:
    """What is wrong with the directive as it is written, such as an unknown ``env``, or None."""
    name = request.options.get("env", "default")
    if request.mistake or name in settings.environments:
        return request.mistake
    known = ", ".join(sorted(settings.environments))
    message = f"option env: {name!r} is not a key of relayviz_environments, which has {known}"
    return Diagnostic("option", message, option="env")


def with_sharing_advice(
    fault: Diagnostic, request: DiagramRequest, page: PageRequests
) -> Diagnostic:
    """The fault, with advice to use ``context`` if it lacks a name that an earlier block has."""
    missing = re.search(r"name '(\w+)' is not defined", fault.message)  # Python's own words.
    earlier = (each.code for each in page.requests[: request.serial])
    if missing and any(re.search(rf"\b{missing[1]}\b", code) for code in earlier):
        advice = "To use an earlier block's names, give both :context: and the same :env:."
        return fault._replace(remedy=f"{fault.remedy} {advice}".lstrip())
    return fault


def jobs_of(
    requests: Sequence[DiagramRequest], folder: str, settings: Settings
) -> Iterator[tuple[Job, list[DiagramRequest]]]:
    """A job for each snippet, or for each chain of ``context`` snippets in one environment."""
    groups: list[list[DiagramRequest]] = []
    chains: dict[str, list[DiagramRequest]] = {}
    for request in requests:
        name, context = request.options.get("env", "default"), request.options.get("context")
        # A snippet with a wrong option still runs if later snippets may need what it defines.
        runs = bool(context and request.code) or not request.mistake
        if not runs or name not in settings.environments:
            continue
        if context == "share" and name in chains:
            chains[name].append(request)
            continue
        groups.append([request])
        if context:
            chains[name] = groups[-1]
    for group in groups:
        name = group[0].options.get("env", "default")
        snippets = tuple(_snippet(request, settings) for request in group)
        yield (
            Job(snippets, os.fspath(folder), settings.environments[name], name, settings.setup),
            group,
        )


def _snippet(request: DiagramRequest, settings: Settings) -> Snippet:
    options = request.options
    return Snippet(
        request.code,
        "" if request.code.strip() else request.path,
        **read_options(options),
        draw=not options.get("no-graph") and not request.mistake,
        timeout=options.get("timeout", settings.timeout),
        whole=draws_all(options),
    )
