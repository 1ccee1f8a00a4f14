"""The parts that a vertex can play in a model. The overview is drawn around the main path."""

from enum import IntEnum


class Role(IntEnum):
    """In order of importance: a block has the first role that any of its vertices has."""

    #: The model's own work, from its inputs to its results.
    MAIN = 0
    #: Reshapes, transposes, slices and casts of one value on the main path.
    PLUMBING = 1
    #: Masks, positions and tables: data that only joins the main path once it is under way.
    SIDE = 2
    #: Scalars that are computed from the data, such as a dynamic quantisation's scale.
    STATISTIC = 3
    #: It depends on weights, constants and shapes alone.
    CONSTANT = 4
    #: Shape arithmetic, scalar constants and settings, allocation and checks.
    INCIDENTAL = 5
    #: No result or effect depends on it.
    DEAD = 6
    #: In a diff, it is only in the earlier program.
    REMOVED = 7

    @property
    def carries_main_data(self) -> bool:
        return self <= Role.PLUMBING

    @property
    def serves_main_path(self) -> bool:
        """Whether it is beside the main path, and yet live."""
        return Role.PLUMBING < self < Role.DEAD
