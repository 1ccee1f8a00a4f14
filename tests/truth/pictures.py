"""The `ops` picture of a function, as a reader can follow it."""

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.graph import Graph
from sphinxcontrib_relayviz.views.graph.fold import fold, functions_named
from sphinxcontrib_relayviz.views.overview.fit.compose import compose


class Picture:
    def __init__(self, value, function="", full=False):
        graph = value if isinstance(value, Graph) else readers.read(value)
        roots = functions_named(graph, function) if function else ()
        self.view_graph = fold(graph, roots, full=full)
        self.scene_set = compose(self.view_graph, "", None)
        self.cards, self.edges = self.scene_set.scenes[0].cards, self.scene_set.scenes[0].edges

    def titled(self, title):
        return [index for index, card in enumerate(self.cards) if card.title == title]

    def into(self, title, nth=0):
        """The title and label at the other end of each edge into a card."""
        target = self.titled(title)[nth]
        return [(self.cards[e.source].title, e.label) for e in self.edges if e.target == target]

    def lines(self, title, nth=0):
        return [line.text for line in self.cards[self.titled(title)[nth]].lines]

    def upstream(self, card, skip=()):
        """The cards with a path to this one, along edges with none of these labels."""
        found, pending = set(), [card]
        while pending:
            target = pending.pop()
            for edge in self.edges:
                if edge.target == target and edge.label not in skip and edge.source not in found:
                    found.add(edge.source)
                    pending.append(edge.source)
        return found

    def inputs_of_output(self, skip=()):
        cards = (self.cards[each] for each in self.upstream(self.titled("output")[0], skip))
        return {card.title for card in cards if card.kind == "input"}
