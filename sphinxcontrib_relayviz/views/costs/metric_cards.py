"""Puts the author's own numbers on the cards of finished scenes, as lines or as a shade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import fsum

from ..graph.model import Vertex
from ..scene.model import Card, Line, Scene, SceneSet
from .instances import instances, scene_starts
from .metrics import Metric, rounded_metric, share_of
from .shades import shaded


def with_metrics(scene_set: SceneSet, metrics: Sequence[Metric], color_by: str) -> SceneSet:
    scenes = list(scene_set.scenes)
    for number, starts in scene_starts(scene_set).items():
        parts = [
            [scene_set.vertices[each.start : each.stop] for each in instances(card, starts)]
            for card in scenes[number].cards
        ]
        for metric in metrics:
            scenes[number] = _with_lines(scenes[number], metric, parts, is_first=number == 0)
            if metric.name == color_by:
                sums = [metric.of(v for part in each for v in part) or 0 for each in parts]
                whole = fsum(sums) if number else metric.whole
                scenes[number] = shaded(scenes[number], [share_of(each, whole) for each in sums])
    return replace(scene_set, scenes=scenes)


def _with_lines(
    scene: Scene, metric: Metric, parts: list[list[list[Vertex]]], is_first: bool
) -> Scene:
    """``parts`` has the vertices of each instance of each card."""

    def with_lines(card: Card, own: list[list[Vertex]]) -> Card:
        lines = (Line(text, "cost") for text in _texts(metric, own, is_first))
        return replace(card, lines=(*card.lines, *lines))

    return replace(scene, cards=tuple(map(with_lines, scene.cards, parts)))


def _texts(metric: Metric, parts: list[list[Vertex]], is_first: bool) -> Iterator[str]:
    values = [value for value in map(metric.of, parts) if value is not None]
    together = metric.of(vertex for part in parts for vertex in part) if is_first else None
    words = [_per_instance(values, len(parts))] if values else []
    if together is not None and len(parts) > 1 and values != [together]:
        words.append(f"{rounded_metric(together)} in all")
    if words:
        yield f"{metric.name}: {', '.join(words)}"
    # What was measured as one, and is drawn as several cards, stands on the last of them.
    ending = [each for part in parts for each in metric.ending_in(part)]
    for key in dict.fromkeys(each.key for each in ending):
        values = [each.value for each in ending if each.key == key]
        yield f"{metric.name}, all of {key}: {_per_instance(values, len(values))}"


def _per_instance(values: list[float], how_many: int) -> str:
    """Such as ``12``, ``3 to 4 each``, or ``12 in 1 of 32``."""
    least, most = rounded_metric(min(values)), rounded_metric(max(values))
    text = least if least == most else f"{least} to {most}"
    if len(values) < how_many:
        return f"{text} in {len(values)} of {how_many}"
    return f"{text} each" if how_many > 1 else text
