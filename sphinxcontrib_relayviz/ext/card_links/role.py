"""``:relay-node:``, a link from prose to a card: ``text <diagram:selector>``."""

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from ..diagrams.build import build_of
from ..diagrams.requests import CardLink, current_page


class CardRole(XRefRole):
    def process_link(
        self, env: BuildEnvironment, refnode: nodes.Element, explicit: bool, title: str, target: str
    ) -> tuple[str, str]:
        target = " ".join(target.split())
        links = current_page(env).links
        refnode["relayviz_link"] = len(links)
        links.append(CardLink(env.docname, self.get_location(), target))
        return title if explicit else title.partition(":")[2] or title, target


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.TextElement
) -> nodes.Element | None:
    if node["reftype"] != "relay-node":
        return None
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
