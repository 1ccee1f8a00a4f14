"""Attaches reshapes, prepared weights and dead code to the blocks of the main path.

An attached leaf gets no card of its own: it is seen when the card of its owner is opened. Later
stages then see the main path alone.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ordering import connected_pieces, post_order
from ..blocks import Block
from ..flow import Flow
from ..operations import PLUMBING
from ..role import Role

#: So many operators on a side input, or in one removed piece, are worth a card. With fewer, each
#: cast of a mask would get one. With more, real work would hide in the card of its reader.
_FEWEST_FOR_A_CARD = 4
#: A pass that removed one connected piece of this share of a function has rewritten it, and the
#: removed vertices get a card. A lower share would pull small edits away from where they happened.
#: A higher one would hide most of the old program inside one card of the new.
_SHARE_OF_A_REWRITE = 0.2


class Attached(NamedTuple):
    """The leaves of one function, now with others attached to them."""

    #: The main path. Its entries are the inputs, and the values from outside of the function.
    flow: Flow
    inputs: list[Block]
    outputs: list[Block]
    #: What is off the main path and goes with no one block of it, users before their sources.
    unattached: list[Block]
    #: What each leaf reads, whether it is attached or not.
    sources: dict[Block, list[Block]]


def attach(
    sources: Mapping[Block, Sequence[Block]],
    entries: Collection[Block] = (),
    kept: Collection[Block] = (),
) -> Attached:
    """Attach leaves to one another. ``sources`` has what each reads, in the order of its operands.

    ``entries`` are outside of the function. Plumbing that is ``kept`` stays on the main path.
    """
    owners = _Owners(sources, entries, kept)
    new = _new_leaves(owners)
    main = [leaf for leaf in owners.order if owners.is_main(leaf) and not _is_output(leaf)]
    flow = Flow(
        {new[leaf]: [new[origin] for origin in owners.origins(leaf)] for leaf in main},
        [new[leaf] for leaf in main if leaf.is_end or leaf in entries],
    )
    ends = [new[leaf] for leaf in sources if leaf.is_end and leaf not in entries]
    return Attached(
        flow,
        [end for end in ends if end.vertices[0].is_input],
        [end for end in ends if not end.vertices[0].is_input],
        [new.get(block, block) for block in owners.unattached],
        {new[leaf]: [new[source] for source in read] for leaf, read in sources.items()},
    )


def can_hold(block: Block) -> bool:
    """Whether a block may have others attached to it, or be attached itself.

    An output may not, nor a call to another backend: its card would claim the host's operators.
    """
    if block.vertex:
        callee = block.vertex.opens
        return not _is_output(block) and not (callee and callee.function.backend)
    return block.is_atom or block.kind == "side"


def ends_a_module(plumbing: Block, producer: Block, consumer: Block) -> bool:
    """Whether a reshape is in the module of its producer, and its consumer is not.

    It then stays with the producer. Otherwise equal modules in a row would differ by it.
    """
    path = plumbing.path
    return bool(path and producer.path[: len(path)] == path != consumer.path[: len(path)])


def _ends_a_stack(plumbing: Block, producer: Block, consumers: Sequence[Block]) -> bool:
    """Whether a reshape follows the last of a list of modules, as it may ``layers.11``.

    It then stays out of that module, which would otherwise differ by it from the others.
    """
    scope = producer.vertex.node.scope if producer.vertex else ()
    depth = len(plumbing.path)
    numbers = [at for at in range(depth, len(scope)) if _is_later_item(scope[at])]
    if not numbers or scope[:depth] != plumbing.path:
        return False
    stack = scope[: numbers[0]]
    paths = (each.path[: len(stack) + 1] for each in consumers)
    return not any(path[:-1] == stack and path[-1:] and path[-1].isdecimal() for path in paths)


def _is_later_item(name: str) -> bool:
    """Whether a module's name is its place in a list, and others come before it."""
    return name.isdecimal() and name != "0"


def _is_output(block: Block) -> bool:
    return bool(block.vertex and block.vertex.operands and block.is_end)


def _new_leaves(owners: "_Owners") -> dict[Block, Block]:
    """Each leaf, and its copy with what is attached to it. Most need no copy."""
    attached: dict[Block, list[Block]] = {leaf: [] for leaf in owners.order}
    for leaf in owners.order:
        if (owner := owners.of(leaf)) is not leaf:
            attached[owner].append(leaf)
    new: dict[Block, Block] = {}
    for leaf in post_order(attached, attached):
        if not attached[leaf] and leaf not in owners.promoted:
            new[leaf] = leaf
            continue
        role = Role.MAIN if owners.is_main(leaf) else leaf.role
        # A layer whose weight is transposed first belongs to the module of that weight.
        weights = [each for each in attached[leaf] if each.role is Role.CONSTANT]
        paths = [leaf.path, *(each.path for each in weights if role is Role.MAIN)]
        new[leaf] = replace(
            leaf,
            role=role,
            path=next(filter(None, paths), ()),
            attached=[new[each] for each in attached[leaf]],
        )
    return new


class _Owners:
    """Chooses the leaf that each lesser leaf is attached to."""

    def __init__(
        self,
        sources: Mapping[Block, Sequence[Block]],
        entries: Collection[Block],
        kept: Collection[Block],
    ) -> None:
        self._sources, self._entries, self._kept = sources, entries, kept
        self.order = post_order(sources, sources)
        self._users: dict[Block, list[Block]] = {leaf: [] for leaf in sources}
        for leaf in self.order:
            if leaf.role < Role.DEAD:
                for source in sources[leaf]:
                    self._users[source].append(leaf)
        self._owner: dict[Block, Block] = {}
        #: For attached plumbing, the leaf of the main path whose result it rearranges.
        self._origin: dict[Block, Block] = {}
        #: The plumbing that found no owner, and so is on the main path after all.
        self.promoted: set[Block] = set()
        self.unattached: list[Block] = []
        self._attach_plumbing()
        self._attach_to_only_user()
        self._attach_unused()
        self._attach_removed()

    def of(self, leaf: Block) -> Block:
        """The owner of a leaf, or the leaf itself if it has none."""
        return self._owner.get(leaf, leaf)

    def is_main(self, leaf: Block) -> bool:
        return leaf.role is Role.MAIN or leaf in self.promoted

    def origins(self, leaf: Block) -> list[Block]:
        """The leaves of the main path that a leaf reads, seen through attached plumbing."""
        return [self._origin.get(s, s) for s in self._sources[leaf] if s.role.carries_main_data]

    def _can_own(self, leaf: Block) -> bool:
        return can_hold(leaf) and leaf not in self._entries

    def _attach_plumbing(self) -> None:
        """A reshape goes with the producer of its value, or with its only consumer."""
        plumbing = [leaf for leaf in self.order if leaf.role is Role.PLUMBING]
        consumer: dict[Block, Block | None] = {}
        for leaf in reversed(plumbing):
            found = {consumer.get(user, user) for user in self._users[leaf]}
            consumer[leaf] = found.pop() if len(found) == 1 else None
        for leaf in plumbing:
            producer, *others = set(self.origins(leaf)) or [None]
            may_hide = leaf.is_atom and can_hold(leaf) and leaf not in self._kept and not others
            if may_hide and producer and (owner := self._choose(leaf, producer, consumer[leaf])):
                self._origin[leaf], self._owner[leaf] = producer, owner
            else:
                self.promoted.add(leaf)

    def _choose(self, plumbing: Block, producer: Block, consumer: Block | None) -> Block | None:
        """A layer takes what shapes its operands. Failing that, it keeps what shapes its result."""
        # Once a reshape has gone to its consumer, a later one cannot go back to the producer.
        earlier = {self.of(s) for s in self._sources[plumbing] if s.role.carries_main_data}
        producer_can = earlier == {producer} and self._can_own(producer)
        if _ends_a_stack(plumbing, producer, [consumer] if consumer else self._users[plumbing]):
            producer_can = False
        if not (consumer and consumer.role is Role.MAIN and self._can_own(consumer)):
            return producer if producer_can else None
        keeps = not consumer.heavy and not producer.is_end and self._ends_a_layer(producer)
        keeps = keeps or ends_a_module(plumbing, producer, consumer)
        return producer if producer_can and keeps else consumer

    def _ends_a_layer(self, leaf: Block) -> bool:
        """Whether a leaf is heavy, or directly follows one that is, as a bias does."""
        origins = self.origins(leaf)
        return bool(leaf.heavy or (len(origins) == 1 and origins[0].heavy))

    def _attach_to_only_user(self) -> None:
        """A weight, mask or scalar that only one block needs goes with that block."""
        lengths = self._side_lengths()
        for leaf in reversed(self.order):
            if not leaf.role.serves_main_path or leaf.is_end or leaf in self._entries:
                continue
            if not self._users[leaf]:
                continue
            owner, *others = {self.of(user) for user in self._users[leaf]}
            is_long = self.is_main(owner) and lengths.get(leaf, 0) >= _FEWEST_FOR_A_CARD
            if not others and not is_long and self._can_own(owner) and can_hold(leaf):
                self._owner[leaf] = owner
            else:
                self.unattached.append(leaf)

    def _side_lengths(self) -> dict[Block, int]:
        """For each side value, how many operators work for it alone. Plumbing does not count."""
        lengths: dict[Block, int] = {}
        for leaf in self.order:
            if leaf.role is Role.SIDE and not leaf.is_end:
                private = {s for s in self._sources[leaf] if len(set(self._users[s])) == 1}
                own = 0 if leaf.names <= PLUMBING else 1
                lengths[leaf] = own + sum(lengths.get(source, 0) for source in private)
        return lengths

    def _attach_unused(self) -> None:
        """What nothing needs goes with the last block that it reads."""
        rank = {leaf: index for index, leaf in enumerate(self.order)}
        placed = {*self._owner, *self.unattached, *self._entries}
        for leaf in self.order:
            if not Role.PLUMBING < leaf.role < Role.REMOVED or leaf in placed or leaf.is_end:
                continue
            owner = max(map(self.of, self._sources[leaf]), key=rank.__getitem__, default=None)
            if owner and self._can_own(owner) and can_hold(leaf):
                self._owner[leaf] = owner
            else:
                self.unattached.insert(0, leaf)

    def _attach_removed(self) -> None:
        """What a pass took out goes with its replacement, or else with a former neighbour."""
        removed = [leaf for leaf in self.order if leaf.role is Role.REMOVED]
        removed = [leaf for leaf in removed if leaf not in self._entries and not leaf.is_end]
        if not removed:
            return
        holder = {vertex: leaf for leaf in self.order for vertex in leaf.vertices}
        for leaf in removed:
            last = leaf.vertices[-1]
            replacement = holder.get(last.replacement or last, leaf)
            if replacement is not leaf and self._can_own(self.of(replacement)):
                self._owner[leaf] = self.of(replacement)
        self._attach_pieces([leaf for leaf in removed if leaf not in self._owner])

    def _attach_pieces(self, removed: list[Block]) -> None:
        """Each connected piece goes with what read it, or what it read, unless one is large."""
        pieces, readers = self._pieces(removed)
        large = max(_SHARE_OF_A_REWRITE * len(self.order), _FEWEST_FOR_A_CARD)
        if any(len(piece) >= large for piece in pieces):
            self.unattached.append(Block.of("removed", removed, "removed"))
            return
        for piece in pieces:
            near = [reader for leaf in piece for reader in readers[leaf]]
            near += (s for leaf in piece for s in self._sources[leaf] if s.role < Role.REMOVED)
            if owner := next(filter(self._can_own, map(self.of, near)), None):
                self._owner.update(dict.fromkeys(piece, owner))
            else:
                self.unattached.append(Block.of("removed", piece) if len(piece) > 1 else piece[0])

    def _pieces(self, leaves: list[Block]) -> tuple[list[list[Block]], dict[Block, list[Block]]]:
        """The connected pieces of these leaves, and for each leaf the other leaves that read it."""
        neighbours: dict[Block, list[Block]] = {leaf: [] for leaf in leaves}
        readers: dict[Block, list[Block]] = defaultdict(list)
        for leaf in self.order:
            for source in filter(neighbours.__contains__, self._sources[leaf]):
                if leaf in neighbours:
                    neighbours[leaf].append(source)
                    neighbours[source].append(leaf)
                else:
                    readers[source].append(leaf)
        return connected_pieces(neighbours), readers
