"""Unfolding an overview, by what its pictures show, gives the graph back edge for edge.

Each operand has the place that its edge says, and a repeat that does not say that it varies has
equal units. Only scenes and the vertices' own operands are read here, and none of the
overview's code.
"""

import re
from collections import Counter, defaultdict
from hashlib import sha1
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.graph.model import Vertex
from sphinxcontrib_relayviz.views.overview.fit.compose import compose
from sphinxcontrib_relayviz.views.wording import type_text
from tests.graphs import dense_net, networks
from tests.views.overview import models


class Unfolding:
    def __init__(self, view_graph, scene_set):
        self.scene_set, self.users = scene_set, view_graph.users()
        self.reached = Counter()
        self.unseen = minor_vertices(view_graph)

    def vertices(self, start, size):
        return self.scene_set.vertices[start : start + size]

    def picture(self, number, base, size):
        """Checks the picture of the block that starts at ``base``. Returns its lettered ports."""
        scene, block = self.scene_set.scenes[number], self.vertices(base, size)
        spot = self.spots(scene, base)
        assert set(spot) == set(block)
        ports = self.check_edges(scene, spot)
        self.check_places(scene, spot)
        for card in scene.cards:
            frames = [
                scene.groups[at] for at in scene.around(card.group) if scene.groups[at].extent
            ]
            # The frame of a repeat opens all of its units.
            if card.extent and not frames:
                self.open(card, base)
        for frame in scene.groups:
            if frame.extent:
                self.open(frame, base)
        return ports

    def open(self, part, base):
        at, size, times, opens, _ = part.extent
        if part.units > 1:
            self.check_repeat(part, self.vertices(base + at, size * times))
        if opens is None:
            for vertex in self.vertices(base + at, size):
                self.reached[vertex] += 1
                assert vertex.node.kind != "op" or part.op == vertex.node.op
                assert {line.text for line in part.lines if line.kind == "type"} <= {
                    type_text(vertex.type)
                }
            return
        starts = [base + at + turn * size for turn in range(times)]
        ports = [self.picture(opens, start, size) for start in starts]
        whole = set(self.vertices(base + at, size * times))
        side_by_side = "parallel" in getattr(part, "states", ())
        for earlier, later in pairwise(ports):
            carried = {name: v for (name, v) in later["in"] if v in whole}
            assert not (carried and side_by_side)
            for name, value in later["in"]:
                if name != "in" or (
                    len(later["in"]) == len(later["out"]) == 1 and not side_by_side
                ):
                    assert (
                        name == "many"
                        or (name.replace("in", "out"), value) in earlier["out"]
                        or ("many", value) in earlier["out"]
                    )
                else:
                    assert value not in whole

    def check_repeat(self, part, vertices):
        said = " ".join([part.title, *(line.text for line in getattr(part, "lines", ()))])
        if re.search("var(y|ies)|with a skip", said):
            return
        size, rest = divmod(len(vertices), part.units)
        assert not rest
        units = [vertices[at : at + size] for at in range(0, len(vertices), size)]
        assert all(expressions(unit) == expressions(units[0]) for unit in units)
        readers = Counter(matrix for unit in units for matrix in matrices(unit))
        assert ("shared weights" in said) == (max(readers.values(), default=0) > 1)

    def check_places(self, scene, spot):
        """An edge that says "2nd" brings the second operand, in each unit that has the edge."""
        for edge in scene.edges:
            place = re.fullmatch(r"(\d)(st|nd|rd|th)(, [a-z].*)?", edge.label)
            extent = scene.cards[edge.target].extent
            if not place or not extent or extent[1:4] != (1, 1, None):
                continue
            for start, end in shown_edges(scene, [edge]):
                (vertex,) = (each for each in spot if spot[each] == end)
                if not vertex.places and scene.cards[start[0]].kind != "port":
                    assert spot[vertex.operands[int(place[1]) - 1].source] == start

    def spots(self, scene, base):
        """The card that stands for each vertex, and the unit of the open repeat that it is in."""
        spot = {}
        for index, card in enumerate(scene.cards):
            if extent := card.extent:
                spans = [(extent.at, extent.size * extent.times), *card.twins]
                for unit, (at, size) in enumerate(spans):
                    for vertex in self.vertices(base + at, size):
                        assert vertex not in spot
                        spot[vertex] = index, unit
        return spot

    def check_edges(self, scene, spot):
        shown = shown_edges(scene)
        inner = {pair for pair in shown if "port" not in (scene.cards[c].kind for c, _ in pair)}
        edges = [(source, vertex) for vertex in spot for source in vertex.sources()]
        edges += [
            (vertex, user) for vertex in spot for user in self.users[vertex] if user not in spot
        ]
        attempts = [edges, [edge for edge in edges if self.unseen.isdisjoint(edge)]]
        true, needed = (
            {(spot[a], spot[b]) for a, b in each if a in spot and b in spot and spot[a] != spot[b]}
            for each in attempts
        )
        assert needed <= inner <= true
        assert is_acyclic(true)
        for _, target, label, _ in scene.edges:
            named = set(re.findall(r"\.\d+", label))
            for vertex in (v for v, (card, _) in spot.items() if card == target):
                assert named <= {operand.member for operand in vertex.operands}
        ports = {"in": [], "out": []}
        for way, ends in (("in", lambda a, b: (a, b)), ("out", lambda a, b: (b, a))):
            ports[way] = self.match_ports(scene, shown, spot, attempts, way, ends)
        return ports

    def match_ports(self, scene, shown, spot, attempts, way, ends):
        """Pairs each port with the value that it stands for, by the cards that it is joined to."""
        drawn = defaultdict(set)
        for (port, _), inside in (ends(*pair) for pair in shown):
            if scene.cards[port].kind == "port":
                drawn[port].add(inside)
        true, needed = defaultdict(set), defaultdict(set)
        for found, edges in zip((true, needed), attempts, strict=True):
            for source, user in edges:
                outside, inside = ends(source, user)
                if outside not in spot:
                    found[source].add(spot[inside])
        if any(scene.cards[port].aside.endswith(" values") for port in drawn):
            (joined,) = drawn.values()
            assert set().union(*needed.values()) <= joined <= set().union(*true.values())
            return [("many", value) for value in true]
        left = sorted(true, key=lambda value: (value not in needed, self.order(value, spot, way)))
        found = []
        for port, joined in sorted(drawn.items()):
            fitting = [
                value
                for value in left
                if needed.get(value, set()) <= joined <= true[value]
                and type_text(value.type, False) == scene.cards[port].aside
            ]
            assert fitting, f"no value comes {way} by port {port}"
            fitting.sort(key=lambda value: needed.get(value) != joined)
            left.remove(fitting[0])
            found.append((scene.cards[port].title, fitting[0]))
        assert needed.keys().isdisjoint(left)
        return found

    def order(self, value, spot, way):
        """Ports that are joined to the same cards stand in the order of their use."""
        vertices = list(spot)
        if way == "out":
            return vertices.index(value), 0
        user = next(vertex for vertex in vertices if value in vertex.sources())
        return vertices.index(user), user.sources().index(value)


def expressions(unit):
    """What each vertex computes from the unit's inputs, as a digest of the whole expression."""
    found = {}
    for vertex in unit:
        operands = [
            found.get(source, "input") if isinstance(source, Vertex) else repr(source.value)
            for _, source, _ in vertex.operands
        ]
        if vertex.node.op in ("add", "multiply", "minimum"):
            operands.sort()
        text = repr((vertex.node.op, vertex.type, vertex.node.attrs, operands))
        found[vertex] = sha1(text.encode()).hexdigest()
    return Counter(found.values())


def matrices(unit):
    """The identities of the weights that the linear layers of a unit transpose."""
    read = (v.operands[1].source for v in unit if v.node.op == "matmul")
    turned = (v.operands[0].source for v in read if v.node.op == "permute_dims")
    return {id(source) for source in turned if not isinstance(source, Vertex)}


def shown_edges(scene, edges=None):
    """Each edge of the picture for each unit that has it, as the manual says to read them."""
    repeat = [
        next((at for at in scene.around(card.group) if scene.groups[at].extent), None)
        for card in scene.cards
    ]

    def units(frame, label, word, usual):
        if frame is None:
            return [0]
        every = range(scene.groups[frame].units)
        if not (said := re.search(rf"\b{word} (each|units? ([\d–, ]*\d))", label)):
            return every if "side by side" in scene.groups[frame].title else every[usual]
        ranges = [[int(n) for n in each.split("–")] for each in (said[2] or "").split(", ") if each]
        return [unit for r in ranges for unit in range(r[0] - 1, r[-1])] or every

    found = set()
    looping = {repeat[edge.source] for edge in scene.edges if edge.kind == "loop"}
    for source, target, label, kind in edges or scene.edges:
        ours, theirs = repeat[source], repeat[target]
        if kind == "loop":
            found |= {
                ((source, u - 1), (target, u)) for u in units(ours, label, "to", slice(1, None))
            }
        elif "unit by unit" in label:
            found |= {((source, u), (target, u)) for u in range(scene.groups[ours].units)}
        elif pairs := re.findall(r"(\d+) to (\d+)", label):
            found |= {((source, int(a) - 1), (target, int(b) - 1)) for a, b in pairs}
        elif ours == theirs:
            found |= {((source, u), (target, u)) for u in units(ours, label, "in", slice(None))}
        else:
            starts = units(ours, label, "from", slice(-1, None))
            found |= {
                ((source, a), (target, b))
                for a in starts
                for b in units(theirs, label, "to", slice(1))
            }
            if theirs is not None and theirs not in looping and "to " not in label:
                last = max(card for card, frame in enumerate(repeat) if frame == theirs)
                found |= {
                    ((last, u - 1), (target, u)) for u in range(1, scene.groups[theirs].units)
                }
    return {(a, b) for a, b in found if a != b}


def minor_vertices(view_graph):
    """Those whose edges a picture of blocks may leave out: dead, or made of no tensor input."""
    alive, fed = set(), set()
    for vertex in reversed(view_graph.vertices):
        if vertex.node.kind == "output" or vertex in alive:
            alive.update((vertex, *vertex.sources()))
    for vertex in view_graph.vertices:
        given = vertex.node.kind == "input" and vertex.type.shape != ()
        if given or (not fed.isdisjoint(vertex.sources()) and not vertex.node.op.endswith("_like")):
            fed.add(vertex)
    return set(view_graph.vertices) - (alive & fed)


def is_acyclic(edges):
    while edges:
        targets = {target for _, target in edges}
        if len(left := {edge for edge in edges if edge[0] in targets}) == len(edges):
            return False
        edges = left
    return True


def check(graph, budget):
    view_graph = fold(graph)
    scene_set = compose(view_graph, "", budget)
    unfolding = Unfolding(view_graph, scene_set)
    unfolding.picture(0, 0, len(scene_set.vertices))
    assert unfolding.reached == Counter(view_graph.vertices)
    assert len(set(scene_set.scenes)) == len(scene_set.scenes)
    for index in range(len(scene_set.vertices)):
        scene_set.locate(index)


@pytest.mark.parametrize("seeds", [range(start, start + 15) for start in range(0, 60, 15)], ids=str)
def test_random_models(seeds):
    for seed in seeds:
        check(models.random_model(seed), (28, 11, 4)[seed % 3])


@settings(max_examples=40)
@given(networks(), st.sampled_from([4, 7, 28]))
def test_random_tangles(graph, budget):
    check(graph, budget)


@pytest.mark.parametrize("odd", [0, 3, 7])
@pytest.mark.parametrize("extra", [False, True])
def test_one_unit_has_its_operands_swapped(odd, extra):
    model = models.Model()
    x = model.input("x", 1, 8, 4, 4)
    for index in range(8):
        y = model.conv(model.conv(x, "a"), "b", relu=False)
        # With another operation inside a card, the cards of one unit still stand for all.
        if extra and index == 5:
            y = model.op("add", y, model.weight("bias", 8))
        x = model.op("subtract", *((y, x) if index == odd else (x, y)))
    check(model.graph(x), 28)


@pytest.mark.parametrize("named", [False, True])
def test_architectures(named):
    check(models.decoder(3, named, experts=3, rotary=True), 28)
    check(models.encoder_decoder(named), 28)
    check(models.u_net(named), 28)
    check(models.diffusion_u_net(named), 28)
    check(models.towers(2, 20), 28)
    check(dense_net(9), 28)


@pytest.mark.parametrize(
    ("order", "label"), [(1, "unit by unit"), (-1, "units 1 to 3, 2 to 2, 3 to 1")]
)
def test_each_layer_of_one_stack_feeds_one_layer_of_another(order, label):
    model = models.Model(named=True)
    x, y, memories = model.input("x", 8, 16), model.input("y", 8, 16), []
    for index in range(3):
        memories.append(x := model.layer(x, f"encoder.{index}"))
    for index, memory in enumerate(memories[::order]):
        y = model.layer(y, f"decoder.{index}", memory=memory)
    graph = model.graph(y)
    check(graph, 28)
    assert label in [edge.label for edge in compose(fold(graph), "", 28).scenes[0].edges]
