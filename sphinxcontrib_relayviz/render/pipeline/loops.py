"""Adds a scene of loops to each kernel that a card opens."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...views.graph.kernels import KernelLoops
from ...views.graph.model import Region
from ...views.scene.model import SceneSet
from .choice import Chooser


class LoopsPicture(NamedTuple):
    #: The numbers of the kernel's two scenes.
    dataflow: int
    number: int
    #: Where the vertices of its loops start.
    base: int
    #: True if the loops should be shown before the dataflow.
    first: bool


def add_loops(
    scene_set: SceneSet, loops: Mapping[Region, KernelLoops], chooser: Chooser
) -> tuple[SceneSet, list[LoopsPicture]]:
    scenes, titles = list(scene_set.scenes), list(scene_set.titles)
    vertices = list(scene_set.vertices)
    functions = {
        extent.opens: vertices[extent.base].region
        for scene in scenes
        for extent in scene.extents()
        if extent.opens is not None and extent.base is not None
    }
    added = []
    for number, region in sorted(functions.items()):
        if kernel := loops.get(region):
            nest, _ = chooser.choose(kernel.view_graph)
            added.append(LoopsPicture(number, len(scenes), len(vertices), kernel.only_change))
            scenes.append(nest.scenes[0])
            titles.append(f"{titles[number]}: loops")
            vertices += nest.vertices
    return replace(scene_set, scenes=scenes, titles=titles, vertices=vertices), added
