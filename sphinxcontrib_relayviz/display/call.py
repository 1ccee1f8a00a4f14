"""``show()`` itself: it reads the value, and finds out where the picture is to go."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any

from ..errors import OptionError, RelayvizError
from ..graph import Graph
from ..options import read_options
from ..readers import ImportSettings, imported
from ..readers.common.metrics import checked_metrics
from ..readers.common.objects import class_name
from ..readers.series import (
    LabelledPass,
    label_passes,
    named_patterns,
    read_series,
    resolve_passes,
    starting_point,
)
from ..render.text.terminal import printable_lines
from . import scraper
from .figure import Figure, parse_options
from .lacking import lacking_code
from .run import NO_SCRAPER, current_run


def show(
    value: Any,
    params: Any = None,
    *,
    passes: Any = None,
    compare: Any = None,
    match: Any = None,
    metrics: Any = None,
    **options: Any,
) -> None:
    """Draw a TVM program as it is now: in a gallery's page, in a notebook, or else as text.

    ``value`` is anything that ``relay-graph`` draws, and ``params`` names its weights. ``passes``
    are applied one by one to a copy; ``compare`` is an earlier value to mark the changes from;
    ``match`` is a dataflow pattern, or a dict of them by name, whose matches are framed;
    ``metrics`` has your own numbers for the cards, such as ``{"time (µs)": {"matmul": 12.5}}``.
    The other options are the directive's, with ``_`` for ``-``, and ``class_`` for ``class``.

    Raises RelayvizError for a value or an option that it cannot use.
    """
    try:
        parsed = parse_options(options)
        _check_params(params)
        run = current_run()
        reading = read_options((run.defaults if run else {}) | parsed)
        importing = ImportSettings(reading.pop("shapes", ""))
        value, compare = imported(value, importing), imported(compare, importing)
        caller = sys._getframe(1)
        namespace = {**caller.f_globals, **caller.f_locals}
        steps = _passes(passes, namespace, value)
        value = starting_point(value, steps, namespace)
        reading["match"] = None if match is None else named_patterns(match)
        reading["metrics"] = None if metrics is None else checked_metrics(metrics)
        series = read_series(value, passes=steps, compare=compare, params=params, **reading)
        remarks = _deliver(Figure(series, parsed))
        # The remedies name an interpreter, and show() runs in its caller's.
        remarks += (each.message for each in lacking_code(reading.get("codegen"), series))
    except RelayvizError as error:
        # Our frames would only hide the author's line. A failed pass keeps its own, as the cause.
        raise error.with_traceback(None) from error.__cause__
    for remark in remarks:
        warnings.warn(printable_lines(remark), stacklevel=2)


def snapshot(value: Any) -> Graph:
    """The value as it is now, to give to ``compare`` once it has been changed in place."""
    return read_series(value, indexing=True)[0].graph


def _deliver(figure: Figure) -> list[str]:
    """Send the figure to the gallery, the notebook or the terminal, and return its warnings.

    In a gallery there are none yet: the directive gives them when it draws the page.
    """
    run = current_run()
    if run and run.scrapes:
        scraper.hold(figure)
        return []
    if not run and _in_notebook():
        from .notebook import display

        return [warning.text() for warning in display(figure)]
    from .console import print_listing

    remarks = [warning.text() for warning in print_listing(figure)]
    return [NO_SCRAPER, *remarks] if run else remarks


def _in_notebook() -> bool:
    """Whether a Jupyter kernel is running this. IPython in a terminal has no kernel."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _check_params(params: Any) -> None:
    pairs = isinstance(params, list) and all(isinstance(p, tuple) and len(p) == 2 for p in params)
    if not (params is None or pairs or isinstance(params, Mapping) or class_name(params) == "Map"):
        raise OptionError(
            f"the second argument is params, a dict of weights, not {class_name(params)}. "
            "To mark what has changed, write show(after, compare=before)"
        )


def _passes(given: Any, namespace: Mapping[str, Any], value: Any) -> list[LabelledPass]:
    """The labelled passes for ``passes``, which may be objects or the directive's text."""
    if isinstance(given, str):
        return resolve_passes(given, namespace, value)
    if isinstance(given, list | tuple) or class_name(given) == "Array":
        return [step for each in given for step in _passes(each, namespace, value)]
    return label_passes(given)
