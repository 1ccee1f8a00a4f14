"""Makes the tree of blocks of a function. This is the one place that has the order of the stages.

``Trees._parts`` runs them, by way of ``structure`` and ``arrange``:

================================ ==================================================================
Stage                            What it decides
================================ ==================================================================
``find_roles``                   Which vertices are on the main path, and what the others are for.
``attach``                       Which block each reshape, prepared weight or dead value goes with.
``find_groups``                  The author's own blocks.
``find_idioms``                  Formulas, layers, attention and the other blocks that have a name.
``find_branches``                What forks from one value and joins in one.
``find_branches_without_skip``   Which plain layers match the branch of a residual block.
``find_parallels``               Equal arms that start together.
``find_heads``                   Equal arms that end together.
``find_scopes``                  What belongs to one module.
``find_sequences``               Equal units that follow one another.
``find_levels``                  The levels of a U-Net.
``place_unattached``             Where the masks, tables and constants go that many blocks share.
``put_in_order``                 The order of each block's parts.
``gather_inputs``                Which inputs share a card.
================================ ==================================================================

A stage returns new blocks, and changes none that it was given. It knows nothing of other stages:
one that needs the structure inside a new block is handed ``arrange``. The finished tree goes to
``fit/``, which chooses the blocks that stand open.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...errors import Diagnostic
from ..graph.model import Region, Vertex
from .blocks import Block
from .bodies import Bodies
from .flow import Flow
from .idioms.search import find_idioms
from .operations import Operations, signature, with_formulas
from .role import Role
from .roles.attachment import attach
from .roles.dataflow import Roles, find_roles
from .roles.leaves import link_leaves
from .roles.sides import place_unattached
from .structure.branches import find_branches, find_branches_without_skip
from .structure.groups import GroupRequest, find_groups
from .structure.inputs import gather_inputs
from .structure.levels import find_levels
from .structure.order import put_in_order
from .structure.parallels import find_heads, find_parallels
from .structure.scopes import find_scopes
from .structure.sequences import find_sequences
from .structure.units import may_be_joined

#: Up to this many vertices are drawn one by one, with no blocks among them. Any more would not
#: fit a page, and with fewer, a reader would open blocks to see what one picture could show.
MOST_WITHOUT_BLOCKS = 28


def structure(flow: Flow) -> list[Block]:
    """The blocks that the operators of a flow make up, each after those that it reads."""
    flow = find_idioms(flow)
    flow = find_branches(flow, arrange)
    flow = find_branches_without_skip(flow)
    return arrange(flow)


def arrange(flow: Flow) -> list[Block]:
    """The modules and repeats that the blocks of a flow make up, each after those that it reads."""
    if may_be_joined(list(flow)):
        for stage in (find_parallels, find_heads, find_scopes, find_sequences, find_levels):
            flow = stage(flow, arrange)
    return flow.line()


class Trees:
    """Makes the tree of any function that is drawn apart, and keeps what it learns on the way."""

    def __init__(self, bodies: Bodies, groups: Sequence[GroupRequest] = ()) -> None:
        self._bodies, self._groups = bodies, groups
        self._operations = Operations(bodies.vertices)
        self._grouped = {vertex for group in groups for found in group.matches for vertex in found}
        self.roles: dict[Vertex, Role] = {}
        #: The vertices whose edges are drawn among operators, but not among blocks.
        self.edgeless: set[Vertex] = set()
        self.warnings: list[Diagnostic] = []

    def of(self, region: Region) -> Block:
        """The root of a function's tree."""
        roles = self._roles(self._bodies.vertices[region])
        return gather_inputs(self._function(region, roles), self._bodies.sources)

    def _roles(self, vertices: Sequence[Vertex]) -> Roles:
        own, data_sources = set(vertices), self._bodies.data_sources
        data = {vertex: [s for s in data_sources(vertex) if s in own] for vertex in vertices}
        roles = find_roles(data, self._operations)
        self.roles.update(roles.role)
        self.edgeless.update(
            vertex for vertex, role in roles.role.items() if role in (Role.INCIDENTAL, Role.DEAD)
        )
        return roles

    def _leaf(self, member: Vertex | Region, roles: Roles) -> Block:
        """The block of a vertex, or of a function that is drawn in place. No stage splits it."""
        if isinstance(member, Region):
            return self._function(member, roles)
        return Block.leaf(member, roles.role[member], roles.operations[member])

    def _function(self, region: Region, roles: Roles) -> Block:
        leaves = [self._leaf(member, roles) for member in self._bodies.members[region]]
        block = Block.of("function", leaves)
        is_small = region.parent and len(block.vertices) <= MOST_WITHOUT_BLOCKS
        if not is_small and block.role is Role.MAIN:
            parts = self._parts(leaves, roles)
            work = [part for part in parts if part.role is Role.MAIN and not part.is_end]
            block = replace(Block.of("function", work or parts), parts=parts)
        elif len(leaves) > 1:
            block = _as_one_call(block, roles)
        block = replace(put_in_order(block, self._bodies.sources), region=region)
        return replace(block, symbol=_function_symbol(block))

    def _parts(self, leaves: list[Block], roles: Roles) -> Sequence[Block]:
        """The outermost blocks that the leaves of one function make up."""
        sources, entries = link_leaves(leaves, roles, self._bodies)
        grouped = {leaf for leaf in leaves if leaf.vertex in self._grouped}
        attached = attach(sources, entries, grouped)
        flow, warnings = find_groups(attached.flow, self._groups, structure)
        self.warnings += warnings
        root = Block("function", [*attached.inputs, *structure(flow), *attached.outputs])
        unattached = [self._with_blocks_if_removed(block) for block in attached.unattached]
        root, hidden = place_unattached(root, unattached, attached.sources)
        self.edgeless |= hidden
        return root.parts

    def _with_blocks_if_removed(self, block: Block) -> Block:
        """Treat a large part that a pass removed as a program, so that it has repeats too."""
        if block.kind != "removed" or len(block.vertices) <= MOST_WITHOUT_BLOCKS:
            return block
        roles = self._roles(block.vertices)
        members = filter(None, (part.vertex or part.region for part in block.parts))
        leaves = [self._leaf(member, roles) for member in members]
        return replace(block, parts=self._parts(leaves, roles))


def _as_one_call(function: Block, roles: Roles) -> Block:
    """A function with no blocks inside, with the formulas and module that a kernel would have."""
    operations = with_formulas(
        function.operations,
        [v for v in function.vertices if roles.role[v] in (function.role, Role.PLUMBING)],
        lambda vertex: roles.role.get(vertex, Role.MAIN) < Role.CONSTANT,
    )
    path = next((part.path for part in function.parts if part.heavy), function.path)
    return replace(function, operations=operations, path=path)


def _function_symbol(function: Block) -> int:
    """A fused function is like the layer that does the same. Any other goes by its operators."""
    if function.region and function.region.parent and not function.is_atom:
        return hash(tuple(sorted(vertex.node.op for vertex in function.vertices)))
    return hash((*signature(function.operations), "")) if function.operations else function.symbol
