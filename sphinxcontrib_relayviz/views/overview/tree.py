"""Runs the stages that make a function's tree of blocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...errors import Diagnostic
from ..graph.effects import NO_DATA
from ..graph.model import Region, Vertex
from .blocks import Block
from .bodies import Bodies
from .flow import Flow
from .idioms.search import find_idioms
from .operations import Operations, signature, with_formulas
from .role import Role
from .roles.attachment import tuck
from .roles.dataflow import Roles, find_roles, is_input
from .roles.sides import place_loose
from .structure.branches import find_branches
from .structure.groups import Wish, find_groups
from .structure.levels import find_levels
from .structure.order import link, settle
from .structure.parallels import find_heads, find_parallels
from .structure.scopes import find_scopes
from .structure.sequences import find_motifs, find_series, may_be_joined

#: A function that is drawn in place, of at most this many vertices has no blocks inside it.
_SMALL_FUNCTION = 28
_MOST_LOOSE_INPUTS, _MOST_INPUT_CARDS = 3, 8


def structure(flow: Flow) -> list[Block]:
    """The blocks that the operators of a flow make up, each after those that it reads."""
    flow = find_idioms(flow)
    return arrange(find_motifs(find_branches(flow, arrange)))


def arrange(flow: Flow) -> list[Block]:
    """Joins siblings into modules and repeats."""
    if may_be_joined(list(flow)):
        for stage in (find_parallels, find_heads, find_scopes, find_series, find_levels):
            flow = stage(flow, arrange)
    return flow.line()


class Trees:
    """Makes the tree of any function that stands apart."""

    def __init__(self, bodies: Bodies, wishes: Sequence[Wish] = ()) -> None:
        self._bodies, self._wishes = bodies, wishes
        self._operations = Operations(bodies.vertices)
        self._chosen = {vertex for wish in wishes for found in wish.matches for vertex in found}
        self.roles: dict[Vertex, Role] = {}
        #: The vertices whose edges are only drawn among operators, and not among blocks.
        self.edgeless: set[Vertex] = set()
        self.warnings: list[Diagnostic] = []

    def of(self, region: Region) -> Block:
        root = self._function(region, self._roles(self._bodies.vertices[region]))
        self._gather_inputs(root)
        return root

    def _roles(self, vertices: Sequence[Vertex]) -> Roles:
        own = set(vertices)
        data = {vertex: [s for s in self._data(vertex) if s in own] for vertex in vertices}
        roles = find_roles(data, self._operations)
        self.roles.update(roles.role)
        self.edgeless.update(
            v for v, role in roles.role.items() if role in (Role.INCIDENTAL, Role.DEAD)
        )
        return roles

    def _atom(self, member: Vertex | Region, roles: Roles) -> Block:
        if isinstance(member, Region):
            return self._function(member, roles)
        return Block.leaf(member, roles.role[member], roles.operations[member])

    def _structure_removed(self, block: Block) -> None:
        """Finds the blocks in what a pass replaced, so that its repeats are drawn once too."""
        roles = self._roles(block.vertices)
        members = (part.vertex or part.region for part in block.parts)
        block.parts = self._parts([self._atom(each, roles) for each in members if each], roles)

    def _data(self, vertex: Vertex) -> list[Vertex]:
        """The live vertices whose contents it reads, or a function that it calls does."""
        operands = [(role, s) for role, s, _ in vertex.operands if isinstance(s, Vertex)]
        found = [source for role, source in operands if role not in NO_DATA]
        if vertex.opens:
            found += self._bodies.sources[vertex][len(operands) + len(vertex.lost) :]
        return [s for s in found if s.mark != "removed" or vertex.mark == "removed"]

    def _function(self, region: Region, roles: Roles) -> Block:
        atoms = [self._atom(member, roles) for member in self._bodies.members[region]]
        root = Block.of("function", atoms)
        small = region.parent and len(root.vertices) <= _SMALL_FUNCTION
        if not small and root.role is Role.MAIN:
            parts = self._parts(atoms, roles)
            work = [part for part in parts if part.role is Role.MAIN and not part.is_end]
            root = replace(Block.of("function", work or parts), parts=parts)
        elif len(atoms) > 1:
            root.operations = with_formulas(
                root.operations,
                [v for v in root.vertices if roles.role[v] in (root.role, Role.PLUMBING)],
                lambda vertex: roles.role.get(vertex, Role.MAIN) < Role.CONSTANT,
            )
            root.path = next((atom.path for atom in atoms if atom.heavy), root.path)
        root = settle(root, self._bodies.sources)
        root.region = region
        if region.parent and not root.is_atom:
            root.symbol = hash(tuple(sorted(vertex.node.op for vertex in root.vertices)))
        elif root.operations:
            root.symbol = hash((*signature(root.operations), ""))
        return root

    def _parts(self, atoms: list[Block], roles: Roles) -> list[Block]:
        sources, entries = self._links(atoms, roles)
        chosen = {a for a in atoms if a.vertex in self._chosen and a.role is Role.PLUMBING}
        flow, loose = tuck(sources, entries, chosen)
        if self._wishes:
            flow, warnings = find_groups(flow, self._wishes, structure)
            self.warnings += warnings
        ends = [atom for atom in atoms if atom.is_end]
        inputs = [end for end in ends if is_input(end.vertices[0])]
        outputs = [end for end in ends if not is_input(end.vertices[0])]
        root = Block("function", [*inputs, *structure(flow), *outputs])
        self.edgeless |= place_loose(root, loose, sources)
        for block in loose:
            if block.kind == "removed" and len(block.vertices) > _SMALL_FUNCTION:
                self._structure_removed(block)
        return root.parts

    def _links(
        self, atoms: list[Block], roles: Roles
    ) -> tuple[dict[Block, list[Block]], set[Block]]:
        """What each of a function's own blocks reads, with a stand-in for all that is outside."""
        holder = {vertex: atom for atom in atoms for vertex in atom.vertices}
        sources: dict[Block, list[Block]] = {}
        entries: set[Block] = set()
        for atom in atoms:
            read: list[Block] = []
            for vertex in atom.vertices:
                every = self._bodies.sources[vertex]
                # The order of effects must not pass for dataflow on the main path.
                data = self._data(vertex) if roles.role[vertex] <= Role.PLUMBING else every
                for source in every:
                    role = roles.role.get(source, Role.MAIN)
                    if role <= Role.PLUMBING and source not in data:
                        continue
                    if source not in holder:
                        role = Role.MAIN if role is Role.PLUMBING else role
                        holder[source] = Block.leaf(source, role, roles.operations.get(source, ()))
                        entries.add(holder[source])
                        sources[holder[source]] = []
                    if holder[source] is not atom:
                        read.append(holder[source])
            sources[atom] = read
        return sources, entries

    def _gather_inputs(self, root: Block) -> None:
        """Many inputs of one block are one card, and so are the scalars that many blocks read."""
        first_user: dict[Block, Block] = {}
        for part in reversed(root.parts):
            first_user.update(dict.fromkeys(part.reads, part))
        gathered: dict[Block | None, list[Block]] = defaultdict(list)
        for part in root.parts:
            if part.is_end and not part.reads and is_input((part.core or part).vertices[0]):
                gathered[
                    None if part.role is Role.INCIDENTAL else first_user.get(part, root)
                ].append(part)
        inputs: list[Block] = []
        for user, parts in gathered.items():
            many = len(parts) > (_MOST_LOOSE_INPUTS if user else 1)
            inputs += [Block.of("inputs", parts)] if many else parts
        if len(inputs) > _MOST_INPUT_CARDS:
            rest = [
                each for each in inputs[_MOST_LOOSE_INPUTS:] if each.role is not Role.INCIDENTAL
            ]
            ends = [p for each in rest for p in (each.parts if each.kind == "inputs" else [each])]
            inputs = [*(each for each in inputs if each not in rest), Block.of("inputs", ends)]
        taken = {part for parts in gathered.values() for part in parts}
        root.parts = [*inputs, *(part for part in root.parts if part not in taken)]
        root.vertices = [vertex for part in root.parts for vertex in part.vertices]
        link(root.parts, self._bodies.sources)
