"""Every option, defined once for the directive, ``show()`` and ``relayviz render``."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any, NamedTuple

from .errors import Diagnostic, OptionError
from .limits import BLOCK_SECONDS
from .selector import parse_groups, parse_selectors
from .shapes import parse_shapes, parse_values

MODEL_SUFFIXES = (".py", ".relay", ".onnx", ".pt2", ".json")
#: What ``color-by`` takes where the picture is of cards.
CARD_COLOURINGS = ("family", "macs", "params", "bytes")
#: The views that draw cards and edges.
GRAPH_VIEWS = ("dataflow", "calls", "schedule", "itervars")
#: The views that draw elements as grids, for which a program's indexing is read too.
GRID_VIEWS = ("layout", "access")


def _choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        for choice in choices:
            if text.strip().lower() == choice.lower():
                return choice
        raise ValueError(f"{text!r} is not one of {', '.join(choices)}")

    return parse


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("it needs a value")
    return " ".join(text.split())


def _phrase(text: str) -> str:
    """Text to look for in a line. Unlike in other values, the spaces inside it are kept."""
    if not text.strip() or "\n" in text.strip():
        raise ValueError("it needs some text to look for, on one line")
    return text.strip()


def _selectors(text: str) -> str:
    parse_selectors(text)
    return text.strip()


def _groups(text: str) -> str:
    parse_groups(text)
    return text.strip()


def _shapes(text: str) -> str:
    parse_shapes(text)
    return _words(text)


def _colouring(text: str) -> str:
    """Accepts any name, since the axes, loops and metrics are known only once the code has run."""
    return text.strip().lower() if text.strip().lower() in CARD_COLOURINGS else _words(text)


def _values(text: str) -> str:
    parse_values(text)
    return _words(text)


def _dtype(text: str) -> str:
    if not re.fullmatch(r"bool|(?:u?int|b?float)[1-9]\d*(?:_\w+?)?(?:x[1-9]\d*)?", text.strip()):
        raise ValueError(f"{text!r} is not one of TVM's element types, such as float16 or int8")
    return text.strip()


def _steps(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"{text!r} is not a whole number of steps")
    return int(text)


def _flag(text: str) -> bool:
    if (word := text.strip().lower()) not in ("", "true", "yes", "false", "no"):
        raise ValueError(f"it takes no value, or true or false, not {text!r}")
    return word not in ("false", "no")


def _context(text: str) -> str:
    if text.strip() == "reset":
        return "reset"
    try:
        return "share" if _flag(text) else ""
    except ValueError:
        raise ValueError(f"it takes no value, or reset, not {text!r}") from None


def _code(text: str) -> str:
    if not text.strip():
        raise ValueError("it needs a value")
    return " ".join(line.strip() for line in text.strip().splitlines())


def seconds(value: Any) -> float:
    try:
        if isfinite(number := float(value)) and number > 0:
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{value!r} is not a positive number of seconds")


def _length(text: str) -> str:
    if not (match := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(em|ex|px|in|cm|mm|pt|pc|%|)\s*", text)):
        raise ValueError(f"{text!r} is not a length, such as 400px, 8cm or 60%")
    return match[1] + match[2]


def _percentage(text: str) -> int:
    digits = text.strip().removesuffix("%").strip()
    if not digits.isdecimal() or not int(digits):
        raise ValueError(f"{text!r} is not a percentage, such as 75")
    return int(digits)


class Option(NamedTuple):
    #: From the option's text to its value. Raises ValueError with the cause.
    check: Callable[[str], Any]
    #: Who takes it: the ``directive``, ``show`` and the ``command`` line.
    takers: tuple[str, ...]
    help: str = ""
    metavar: str | None = None

    @property
    def is_flag(self) -> bool:
        return self.check is _flag


_EVERYONE, _FIGURES = ("directive", "show", "command"), ("directive", "show")
_CODE, _DIRECTIVE = ("directive", "command"), ("directive",)


def _view(default: Any, check: Callable[[str], Any], help: str) -> Any:
    return field(default=default, metadata={"option": Option(check, _EVERYONE, help)})


@dataclass(frozen=True)
class ViewOptions:
    """How to draw a graph. None of these runs model code."""

    function: str = _view(
        "", _words, "the function to draw (default: the entry point and all that it calls)"
    )
    detail: str = _view(
        "auto",
        _choice("auto", "overview", "ops", "full"),
        "full: every IR node; ops: a card per call; overview: blocks and repeats collapsed; "
        "auto (default): ops where that fits a page, else overview",
    )
    view: str = _view(
        "auto",
        _choice("auto", *GRAPH_VIEWS, "table", "memory", "text", *GRID_VIEWS),
        "auto (default): the dataflow, and a schedule's loops beside it; dataflow; calls: the "
        "module's functions; schedule, itervars: for TE and TIR; table: the blocks and their "
        "costs; memory: how long each tensor lives; "
        "text: the program's text or its generated code, with no picture; "
        "layout: where each element lies; access: which thread or iteration touches it",
    )
    direction: str = _view("TB", _choice("TB", "BT", "LR", "RL"), "TB (default), BT, LR or RL")
    attrs: str = _view(
        "",
        _words,
        "the attributes on a card: none, all, or names (default: those not at their default)",
    )
    highlight: str = _view("", _selectors, "selectors to emphasise, such as 'nn.conv2d[0]'")
    focus: str = _view("", _selectors, "selectors to crop around")
    radius: int = _view(2, _steps, "how many steps from the focus to keep (default: 2)")
    group: str = _view("", _groups, "your own blocks, such as 'router = *.gate; experts = *.ffn*'")
    open: str = _view("", _selectors, "selectors or titles of the blocks that stand open")
    shapes: str = _view(
        "",
        _shapes,
        "sizes of symbols and shapes of inputs, such as 'batch=1, image=1x3x224x224', or the shape "
        "of a layout, such as 8x16",
    )
    dtype: str = _view("", _dtype, "a layout's element type, for its banks, such as float16")
    at: str = _view("", _values, "values for loops and axes, such as 'blockIdx.x=1, k_0=2'")
    costs: bool = _view(False, _flag, "show parameters, multiply-adds and bytes")
    color_by: str = _view(
        "family",
        _colouring,
        "family (default), or shade by share of macs, params, bytes or a metric; for a grid, axes "
        "or loops, such as laneid, bank or threadIdx.x",
    )
    ir: bool = _view(False, _flag, "show TVM's own text of the program with the picture")
    step: str = _view(
        "", _words, "one step alone: its pass's name, its number (the input is 0), or last"
    )
    start_at: str = _view("", _phrase, "start the text at the first line that holds this")
    start_after: str = _view("", _phrase, "start the text after the first line that holds this")
    end_at: str = _view("", _phrase, "end the text at the next line that holds this")
    end_before: str = _view("", _phrase, "end the text before the next line that holds this")
    blocks: str = _view(
        "auto",
        _choice("auto", "all", "none"),
        "what follows the first picture in print: auto (default), all or none",
    )

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> ViewOptions:
        """Read the view options among ``given``, as text or as Python values."""
        chosen = {k: v for k, v in given.items() if _dashed(k) in VIEW_OPTIONS and v is not None}
        return cls(**{keyword(k): v for k, v in parse_or_raise(chosen, "show").items()})


def _dashed(name: str) -> str:
    return name.removesuffix("_").replace("_", "-")


def keyword(name: str) -> str:
    """An option's name as Python spells it."""
    return "class_" if name == "class" else name.replace("-", "_")


VIEW_OPTIONS: dict[str, Option] = {
    _dashed(each.name): each.metadata["option"] for each in fields(ViewOptions)
}
#: What is read from the author's code. Each is a field of ``Snippet``, and part of its cache key.
READ_OPTIONS = {
    "var": Option(_code, _CODE, "a Python expression: the value to draw", "EXPR"),
    "compare": Option(_code, _CODE, "the earlier value to compare with", "EXPR"),
    "passes": Option(_code, _CODE, "passes to apply one by one, with commas", "LIST"),
    "match": Option(_code, _CODE, "a dataflow pattern to frame, or a dict of them", "EXPR"),
    "metrics": Option(_code, _CODE, "your own numbers: {metric: {name: number}}", "EXPR"),
    "inner-passes": Option(_flag, _EVERYONE, "make a step of each pass that a pipeline runs"),
    "codegen": Option(_code, _EVERYONE, "end with the source generated for a TVM target", "TARGET"),
    "output": Option(_flag, _CODE, "first print what the code printed"),
    **{name: VIEW_OPTIONS[name] for name in ("shapes", "ir")},
}
OPTIONS = {
    **VIEW_OPTIONS,
    **READ_OPTIONS,
    "timeout": Option(
        seconds, _CODE, f"time allowed for the model (default: {BLOCK_SECONDS:g})", "SECONDS"
    ),
    "env": Option(_code, _DIRECTIVE),
    "context": Option(_context, _DIRECTIVE),
    **dict.fromkeys(("include-source", "no-graph"), Option(_flag, _DIRECTIVE)),
    **dict.fromkeys(("name", "caption", "alt", "class"), Option(_words, _FIGURES)),
    "align": Option(_choice("left", "center", "right"), _FIGURES),
    "width": Option(_length, _FIGURES),
    "scale": Option(_percentage, _FIGURES),
}


def parse(given: Mapping[str, Any], taker: str) -> tuple[dict[str, Any], list[Diagnostic]]:
    """The values of the options that are right, by their names in the directive, and the faults."""
    known = [name for name, option in OPTIONS.items() if taker in option.takers]
    options, faults = {}, []
    for written, value in given.items():
        if (name := _dashed(written)) not in known:
            faults.append(Diagnostic("option", _unknown(name, known, taker), option=name))
            continue
        if isinstance(value, list | tuple):
            value = (" " if name == "class" else ", ").join(map(str, value))
        try:
            options[name] = OPTIONS[name].check("" if value is None else str(value))
        except ValueError as error:
            faults.append(Diagnostic("option", f"option {name}: {error}", option=name))
    return options, faults


def parse_or_raise(given: Mapping[str, Any], taker: str) -> dict[str, Any]:
    options, faults = parse(given, taker)
    if faults:
        raise OptionError(faults[0].message, faults[0].option)
    return options


def _unknown(name: str, known: list[str], taker: str) -> str:
    from difflib import get_close_matches

    if taker != "show":
        close = get_close_matches(name, known, n=1, cutoff=0.75)
        return f"unknown option {name!r}" + "".join(f"; is it {each!r}?" for each in close)
    if name in OPTIONS:
        return (
            f"{keyword(name)} is an option of the relay-graph directive only: show() runs no code"
        )
    known = [*sorted(map(keyword, known)), "params", "passes", "compare", "match", "metrics"]
    close = get_close_matches(keyword(name), known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(known)}."
    return f"show() has no option {keyword(name)!r}. {hint}"


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that decide what the worker reads, as keyword arguments for ``Snippet``."""
    found = {keyword(name): options[name] for name in READ_OPTIONS if name in options}
    if options.get("view") == "text":
        found["ir"] = True
    return found | {"indexing": True} if options.get("view") in GRID_VIEWS else found


def html_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The figure options that apply to the picture itself."""
    return {name: options[name] for name in ("alt", "width", "scale") if name in options}
