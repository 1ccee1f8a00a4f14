"""A whole drawing as DOT."""

from ..dot.source import titled_graph
from ..paper.sections import Section
from .panels import every_picture, pictures_of, wrapped


def dot_graphs(sections: list[Section]) -> str:
    """A graph for each picture. The sections are of a drawing for the target ``dot``."""
    pictures = every_picture([pictures_of(section, "dot") for section in sections])
    return "\n".join(
        titled_graph(each.body, wrapped([*each.above, *each.below])) for each in pictures
    )
