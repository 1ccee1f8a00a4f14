"""JSON with no spaces, for pages and for the cache."""

import json
from typing import Any


def compact_json(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace").decode()  # No page can hold half a character.
