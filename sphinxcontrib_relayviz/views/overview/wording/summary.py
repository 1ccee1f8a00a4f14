"""What the card of a closed block says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...graph.model import Vertex
from ...scene.cards import vertex_card
from ...scene.model import Card, Line
from ...unimported import UNIMPORTED
from ...wording import count, some, title_of, type_text
from ..blocks import Block, Path
from ..bodies import Bodies
from ..comparison.likeness import representative
from ..idiom import Trait
from ..operations import NORMS, WEIGHTED
from ..role import Role
from ..tree import Trees
from .caveats import Caveats
from .colours import block_family, swatches
from .contents import contents, fused_functions, tables_of
from .marks import block_states, lacking_text, tally
from .operators import operation_words
from .results import result_text
from .statements import principal_statement
from .titles import WORDED, Names

#: A longer name of a module does not fit beside a title.
_LONGEST_ASIDE = 28
#: The most inputs that a card lists by name. More would make it wider than any other card.
_MOST_NAMED_INPUTS = 3


class Summaries:
    """Makes the card for some equal blocks. It says only what is true of them all."""

    def __init__(self, bodies: Bodies, trees: Trees, caveats: Caveats, attrs: str) -> None:
        self._users, self._caveats, self._attrs = bodies.users, caveats, attrs
        self._roles, self._edgeless = trees.roles, trees.edgeless

    def card(
        self, blocks: Sequence[Block], names: Names, withins: Sequence[Path], drawn: int
    ) -> Card:
        """The card for the first ``drawn`` blocks. The rest are equal, and share its picture.

        ``withins`` has, for each block, the module that the picture around it stands for.
        """
        block = blocks[0]
        core = block.core or block
        if core.is_end:
            card = self._end_card(block)
        elif core.vertex and all((each.core or each).vertex for each in blocks):
            card = self._call_card([each.core or each for each in blocks])
        else:
            card = _merged([self._block_card(b, names, w) for b, w in _distinct(blocks, withins)])
        if not card.aside and not core.is_end and _has_weights(core):
            found = {names.name(each, within) for each, within in _distinct(blocks, withins)}
            card = _with_module(card, found.pop() if len(found) == 1 else "")
        if block.vertex and drawn == 1:
            return card
        card = card if core.is_end else self._typed(card, blocks[:drawn])
        was = self._caveats.was([each.core or each for each in blocks])
        return _with_marks(card, blocks[:drawn], was)

    def _typed(self, card: Card, blocks: Sequence[Block]) -> Card:
        """The card with the type of what leaves these blocks, and the table of a lone lookup."""
        core = blocks[0].core or blocks[0]
        lines = [line for line in card.lines if line.kind != "type"]
        if core.vertex and not core.heavy and len(tables := set(map(tables_of, blocks))) == 1:
            lines += [Line(f"embedding {table}") for table in tables if table]
        results = {result_text(each, self._users, self._roles, self._edgeless) for each in blocks}
        if len(results) == 1 and (result := results.pop()):
            lines.append(Line(result, "type"))
        return replace(card, lines=tuple(lines))

    def _end_card(self, block: Block) -> Card:
        """The card for an input or an output, or for several inputs."""
        ends = [each.vertex for each in block.walk() if each.vertex and each.is_end]
        card = vertex_card(ends[0], self._attrs, named=True)
        if len(ends) > 1:
            card = _card_of_several(card.kind, ends)
        if block.role is not Role.INCIDENTAL:
            return card
        readers = {user for vertex in ends for user in self._users[vertex]}
        caveat = Line(f"read by {count(len(readers), 'operator')}", "caveat")
        return replace(card, lines=(*card.lines, caveat))

    def _call_card(self, calls: Sequence[Block]) -> Card:
        """The card for one call, or for the same call in each unit of a repeat."""
        vertex = representative([block.vertices[0] for block in calls])
        card = vertex_card(vertex, self._attrs, named=False, summarised=True)
        if not _have_equal_weights([block.vertices[0] for block in calls]):
            card = replace(card, lines=tuple(line for line in card.lines if line.kind != "weight"))
        if calls[0].role is Role.MAIN:
            card = self._in_words(card, vertex, calls)
        # No edge is drawn from these inputs.
        settings = [
            title_of(source.node)
            for source in vertex.sources()
            if source.node.kind == "input" and self._roles.get(source) is Role.INCIDENTAL
        ]
        reads = [Line(f"reads {some(settings, _MOST_NAMED_INPUTS)}", "weight")] if settings else []
        return replace(card, lines=(*reads, *card.lines))

    def _in_words(self, card: Card, vertex: Vertex, calls: Sequence[Block]) -> Card:
        """A call's card, titled by what it does in place of its operator's or kernel's name."""
        distinct = {(*block.operations, title_of(block.vertices[0].node)): block for block in calls}
        (title, *more), *others = {tuple(operation_words(block)) for block in distinct.values()}
        if others:
            return replace(card, title=calls[0].operations[0].name)
        if title == title_of(vertex.node):
            return card
        if not self._attrs and not vertex.differences:
            # The title now says what its weights and its window would.
            kept = tuple(line for line in card.lines if line.kind in ("type", "was"))
            card = replace(card, aside="", lines=kept)
        listed = [Line(" · ".join(more))] if more else []
        return replace(card, title=title, lines=(*listed, *card.lines))

    def _block_card(self, block: Block, names: Names, within: Path) -> Card:
        core = block.core or block
        title = names.title(block, within)
        unit = block.parts[-1] if block.is_repeat else block
        texts = principal_statement(block) or [contents(unit, title, block), fused_functions(unit)]
        lines = [Line(text) for text in texts if text]
        lines += [Line(text, "caveat") for text in self._caveats.of(block)]
        backends = {_backend_of(vertex) for vertex in block.vertices}
        return Card(
            "repeat" if block.is_repeat else "block",
            title,
            _aside(block),
            tuple(lines),
            block_family(unit),
            swatches=() if (unit.core or unit).kind in WORDED or core.is_atom else swatches(unit),
            backend=backends.pop() if len(backends) == 1 else "",
        )


def _aside(block: Block) -> str:
    """The words beside a block's title: a repeat's count, an attention's heads, or "fused"."""
    core = block.core or block
    if core.is_atom and core.region:
        return "fused"
    if block.is_repeat:
        return f"×{len(block.parts):,}"
    return core.note if core.has(Trait.ATTENTION) else ""


def _card_of_several(kind: str, inputs: Sequence[Vertex]) -> Card:
    """One card for several inputs. It names them all if they are few, or else the outer two."""
    titles = list(dict.fromkeys(title_of(vertex.node) for vertex in inputs))
    if len(titles) == len(inputs) <= _MOST_NAMED_INPUTS:
        title, aside = some(titles, _MOST_NAMED_INPUTS), ""
    else:
        title = titles[0] if len(titles) == 1 else f"{titles[0]} … {titles[-1]}"
        aside = f"×{len(inputs):,}"
    types = {type_text(vertex.type) for vertex in inputs}
    line = Line(types.pop(), "type") if len(types) == 1 else Line("shapes vary", "caveat")
    return Card(kind, title, aside, (line,) if line.text else ())


def _have_equal_weights(calls: Sequence[Vertex]) -> bool:
    """Whether these vertices call one function, with weights of the same types."""
    first, *others = ((v.node.label, [node.type for _, node in v.folded()]) for v in calls)
    return all(each == first for each in others)


def _with_module(card: Card, name: str) -> Card:
    """The card with its module's name beside its title, unless that is long or says no more."""
    is_telling = len(name) <= _LONGEST_ASIDE and _letters(name) not in _letters(card.title)
    return replace(card, aside=name) if is_telling else card


def _with_marks(card: Card, blocks: Sequence[Block], was: str) -> Card:
    """The card with the states of the blocks' vertices, and a count of those that changed.

    ``was`` gives a repeat's earlier number of units, and stands for the counts of those.
    """
    block, lines = blocks[0], card.lines
    vertices = [vertex for each in blocks for vertex in each.vertices]
    # The card of one call says what that was, which is more than a count would.
    is_one_change = block.vertex and len({vertex.mark for vertex in vertices}) == 1
    uncounted = [vertex for vertex in vertices if not was or vertex.mark == "changed"]
    if not is_one_change and (counts := "  ".join(filter(None, (was, tally(uncounted))))):
        lines = (*(line for line in lines if line.kind != "was"), Line(counts, "was"))
    lacking = "" if block.vertex else lacking_text(vertices)
    # The card of the operator itself has its name as a title already.
    if lacking and not lacking.endswith(f": {card.title.removeprefix('onnx.')}"):
        lines = (*(line for line in lines if line.kind != UNIMPORTED), Line(lacking, UNIMPORTED))
    looks = (block.kind,) if block.kind in ("side", "parallel") else ()
    # The units that a repeat lost may be drawn with its neighbour.
    states = dict.fromkeys((*block_states(vertices), *(["differs"] if was else []), *looks))
    return replace(card, lines=lines, states=tuple(states))


def _distinct(blocks: Sequence[Block], withins: Sequence[Path]) -> Iterator[tuple[Block, Path]]:
    """Those of the blocks whose cards may differ, each with the module that it is seen from."""
    seen: dict[object, list[object]] = defaultdict(list)
    for block, within in zip(blocks, withins, strict=True):
        alike = seen[block.path[len(within) :], len(block.vertices)]
        if (said := (block.operations, block.title, block.note)) not in alike:
            alike.append(said)
            yield block, within


def _merged(cards: list[Card]) -> Card:
    """One card with what all of these say. A word of their titles that differs becomes ``*``."""
    first, *others = cards
    if not others:
        return first
    titles = [card.title.split(" ") for card in cards]
    words = [each[0] if len(set(each)) == 1 else "*" for each in zip(*titles, strict=False)]
    is_telling = set(words) != {"*"} and len(set(map(len, titles))) == 1
    return replace(
        first,
        title=" ".join(words) if is_telling else "block",
        aside=first.aside if all(card.aside == first.aside for card in others) else "",
        lines=tuple(line for line in first.lines if all(line in card.lines for card in others)),
        backend=first.backend if all(card.backend == first.backend for card in others) else "",
    )


def _backend_of(vertex: Vertex) -> str:
    return vertex.region.backend or (vertex.opens.function.backend if vertex.opens else "")


def _has_weights(block: Block) -> bool:
    """Whether it is a layer or a norm, which the model's own name for it tells from the others."""
    is_single = (block.is_atom or block.kind in ("layer", "formula")) and not block.title
    return is_single and bool(block.names & (WEIGHTED - {"embedding"} | NORMS.keys()))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
