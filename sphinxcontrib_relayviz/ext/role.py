"""``:relay-node:``, a link from prose to a card: ``text <diagram:selector>``."""

from __future__ import annotations

import re
from zlib import crc32

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from .requests import CardLink, current_page


def split_target(target: str, names: set[str]) -> tuple[str, str]:
    """The diagram's name and the selector. Either may hold a colon."""
    colons = [match.start() for match in re.finditer(":", target)]
    splits = [(normal_name(target[:at]), target[at + 1 :].strip()) for at in colons]
    return next((each for each in splits if each[0] in names), (*splits, (target, ""))[0])


def normal_name(name: str) -> str:
    return nodes.fully_normalize_name(name)


def anchor_id(target: str) -> str:
    """Readable, and different for selectors that differ only in their punctuation."""
    return f"rv-{nodes.make_id(target) or 'card'}-{crc32(target.encode()):08x}"


class CardRole(XRefRole):
    def process_link(
        self, env: BuildEnvironment, refnode: nodes.Element, explicit: bool, title: str, target: str
    ) -> tuple[str, str]:
        target = " ".join(target.split())
        current_page(env).links.append(CardLink(env.docname, self.get_location(), target))
        return title if explicit else title.partition(":")[2] or title, target


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.TextElement
) -> nodes.Element | None:
    if node["reftype"] != "relay-node":
        return None
    from .build import build_of

    # A link that leads nowhere has had its warning already.
    if (found := build_of(app).card_targets.get(node["reftarget"])) is None:
        return text
    docname, anchor = found
    if app.builder.name == "singlehtml":
        return nodes.reference("", "", text, internal=True, refid=anchor)
    return make_refnode(app.builder, node.get("refdoc", docname), docname, anchor, text)


def setup(app: Sphinx) -> None:
    app.add_role("relay-node", CardRole(innernodeclass=nodes.inline))
    app.connect("missing-reference", _resolve, priority=100)
