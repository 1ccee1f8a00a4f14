"""A mixture of experts: equal branches, each weighed by its own share from a router.

shares = softmax(linear(x))        or a sigmoid, or the largest few
result = Σ sharesᵢ * expertᵢ(x)
"""

from collections.abc import Collection
from itertools import combinations

from ..blocks import Block, attends
from ..idiom import require
from .tracing import paths
from .tracing.site import Contents
from .tracing.tensors import Tensor, walk

_CHOICES = frozenset({"softmax", "sigmoid", "topk"})
#: Two weighed branches are more often a gate than a mixture.
_FEWEST = 3


def require_routing(repeat: Block, router: Collection[Block]) -> None:
    """Give up unless each unit of a repeat is weighed by a share of its own from ``router``."""
    chooses = any(not _CHOICES.isdisjoint(block.names) for block in router)
    require(chooses and any(block.heavy for block in router), "nothing chooses among them")
    contents = Contents(*router, repeat)
    routing = {vertex for block in router for vertex in block.vertices}

    def is_share(tensor: Tensor) -> bool:
        def passes(each: Tensor) -> bool:
            is_own = each in contents and not paths.is_layer(each)
            return each.vertex not in routing and (is_own or paths.rearranges(each))

        ends = [each for each in walk(tensor, passes) if each.is_data and not passes(each)]
        return bool(ends) and all(each.vertex in routing for each in ends)

    shares = []
    for unit in repeat.parts:
        products = (each for each in contents.tracer.inside(unit) if each.name == "multiply")
        pairs = (pair for each in products for pair in paths.binary(each, "multiply"))
        found = [
            share
            for share, value in pairs
            if is_share(share) and value.is_data and not is_share(value)
        ]
        require(found, "a branch is not weighed by the router")
        shares.append(found[0])
    require(not any(paths.same(*pair) for pair in combinations(shares, 2)), "two have one share")


def check_mixture(block: Block) -> str:
    """Fusion may join each expert's add to its last layer, so the experts need be no repeat."""
    joins = [each.name for each in block.operations if each.joins or each.name == "sum"]
    require(joins[-1:] in (["add"], ["sum"]), "it does not end in a sum")
    if any(part.idiom.id == "experts" for part in block.parts):
        return ""
    is_weighed = joins.count("multiply") >= _FEWEST and not _CHOICES.isdisjoint(block.names)
    require(is_weighed and not attends(block), "it has no router")
    contents = Contents(block)
    total = next(contents.last_first("add"), None)
    terms = (
        paths.cone(total, lambda t: t.name == "add" and len(t.data) > 1).sources if total else []
    )
    weighed = [found for term in terms if (found := _share_and_answer(term))]
    require(len(weighed) == len(terms) >= _FEWEST, "its terms are not weighed by a router")
    for (share, answer), (other, another) in combinations(weighed, 2):
        require(_chooser(share) is _chooser(other), "its shares come from several routers")
        require(not paths.same(share, other), "two have one share")
        ours, theirs = (_layers(each, contents) for each in (answer, another))
        require(len(ours) == len(theirs) > 0 and ours.isdisjoint(theirs), "its branches differ")
    return ""


def _share_and_answer(term: Tensor) -> tuple[Tensor, Tensor] | None:
    pairs = paths.binary(term, "multiply")
    return next((pair for pair in pairs if _chooser(pair[0]).name in _CHOICES), None)


def _chooser(share: Tensor) -> Tensor:
    return paths.before(share, paths.rearranges)


def _layers(tensor: Tensor, contents: Contents) -> set[Tensor]:
    return {
        each for each in contents.ancestors(tensor) if each in contents and paths.is_layer(each)
    }
