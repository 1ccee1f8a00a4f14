"""JSON with no spaces, for pages and for the cache."""

import json
from typing import Any


def compact_json(data: Any) -> str:
    return _encodable(json.dumps(data, ensure_ascii=False, separators=(",", ":")))


def with_member(members: str, name: str, value: str) -> str:
    """The JSON of an object that has members, with one more. ``value`` is JSON too."""
    return f'{members.removesuffix("}")},"{name}":{_encodable(value)}}}'


def _encodable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()  # No page can hold half a character.
