"""An embedding: rows of a table, looked up by index. The sum of several is one embedding.

table[indices]
words[tokens] + places[positions]
"""

from ..blocks import Block
from ..idiom import Match, require
from ..operations import is_index
from ..predicates import is_layer, is_light
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_embedding(site: Site, lookup: Tensor) -> Match:
    """A lookup, with the arithmetic on its indices."""
    block = site.holder(lookup)
    require(is_layer(block), "it is fused with another layer")
    members = {block: None}
    while found := site.flow.private_sources(members, _works_on_indices):
        members.update(dict.fromkeys(found))
    return Match(members, path=block.path)


def find_embedding_sum(site: Site, total: Tensor) -> Match:
    block, flow = site.holder(total), site.flow
    terms = flow.sources[block]
    require(block.names == {"add"}, "it is fused with other work")
    require(terms and all(each.kind == "embedding" for each in terms), "a term is no embedding")
    require(all(map(flow.only_user, terms)), "a term is also read from outside")
    return Match([*terms, block])


def _works_on_indices(block: Block) -> bool:
    return is_light(block) and all(is_index(vertex.type) for vertex in block.vertices)
