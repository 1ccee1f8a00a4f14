"""Relay's text format, as people paste it."""

from __future__ import annotations

import re
from typing import Any

from .faults import SourceError, cause
from .quiet import captured_stderr

_HEADER = '#[version = "0.0.5"]'


def parse_relay(text: str) -> Any:
    from tvm import relay

    if "#[version" not in text:
        text = f"{_HEADER} {text}"  # On the same line, so that lines keep their numbers.
    with captured_stderr() as written:
        try:
            return relay.parse(text + "\n", "model")
        except Exception as error:
            report = written()
            place = re.search(r"--> model:(\d+)", report)
            raise SourceError(cause(error, report), int(place[1]) if place else None) from None
