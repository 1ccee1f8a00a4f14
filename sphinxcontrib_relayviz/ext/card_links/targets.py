"""What the target of a ``:relay-node:`` names, and the id that it gets."""

import re
from zlib import crc32

from docutils import nodes


def split_target(target: str, names: set[str]) -> tuple[str, str]:
    """Split a link's target into the diagram's name and the selector. Either may hold a colon."""
    colons = [match.start() for match in re.finditer(":", target)]
    splits = [(normal_name(target[:at]), target[at + 1 :].strip()) for at in colons]
    return next((each for each in splits if each[0] in names), (*splits, (target, ""))[0])


def normal_name(name: str) -> str:
    return nodes.fully_normalize_name(name)


def anchor_id(target: str) -> str:
    """The HTML id for a link's target. A checksum keeps apart targets that look alike."""
    return f"rv-{nodes.make_id(target) or 'card'}-{crc32(target.encode()):08x}"
