"""The view options, defined once for the directive, ``show()`` and ``relayviz render``."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any

from .errors import RelayvizError
from .selector import parse_selectors

MODEL_SUFFIXES = (".py", ".relay", ".onnx", ".json")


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


def _selectors(text: str) -> str:
    parse_selectors(text)
    return text.strip()


def _steps(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"{text!r} is not a whole number of steps")
    return int(text)


def _option(default: Any, parse: Callable[[str], Any], help: str) -> Any:
    return field(default=default, metadata={"parse": parse, "help": help})


@dataclass(frozen=True)
class ViewOptions:
    """How to draw a graph. None of these runs model code."""

    function: str = _option(
        "", _words, "the function to draw (default: the entry point and all that it calls)"
    )
    detail: str = _option(
        "auto",
        _choice("auto", "overview", "ops", "full"),
        "full: every IR node; ops: a card per call; overview: blocks and repeats collapsed; "
        "auto (default): ops where that fits a page, else overview",
    )
    view: str = _option(
        "dataflow",
        _choice("dataflow", "calls", "schedule", "itervars"),
        "dataflow (default); calls: the module's functions; schedule, itervars: for TE and TIR",
    )
    direction: str = _option("TB", _choice("TB", "BT", "LR", "RL"), "TB (default), BT, LR or RL")
    attrs: str = _option(
        "",
        _words,
        "the attributes on a card: none, all, or names (default: those not at their default)",
    )
    highlight: str = _option("", _selectors, "selectors to emphasise, such as 'nn.conv2d[0]'")
    focus: str = _option("", _selectors, "selectors to crop around")
    radius: int = _option(2, _steps, "how many steps from the focus to keep (default: 2)")

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> ViewOptions:
        """Read the view options among ``given``, as text or as Python values."""
        values = {}
        for name, parse in PARSERS.items():
            if (value := given.get(name)) is None:
                continue
            text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            try:
                values[name] = parse(text)
            except ValueError as error:
                raise RelayvizError(f"option {name}: {error}") from None
        return cls(**values)


PARSERS: dict[str, Callable[[str], Any]] = {
    option.name: option.metadata["parse"] for option in fields(ViewOptions)
}
HELP: dict[str, str] = {option.name: option.metadata["help"] for option in fields(ViewOptions)}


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


#: The options that a diagram shares with ``figure``.
FIGURE_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("name", "caption", "alt", "class"), _words),
    "align": _choice("left", "center", "right"),
    "width": _length,
    "scale": _percentage,
}


def html_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The figure options that apply to the picture itself."""
    return {name: options[name] for name in ("alt", "width", "scale") if name in options}
