"""What a view of ``views.py`` is given."""

from dataclasses import dataclass, field

from ...errors import Diagnostic
from ...graph import Graph
from ...options import ViewOptions


@dataclass(frozen=True)
class StepToDraw:
    graph: Graph
    #: The graph to mark the changes against: that of the step before, or of ``compare``.
    earlier: Graph | None
    options: ViewOptions
    #: True if it goes into a page with the script, and so a chart's data and frames are of use.
    is_interactive: bool = False
    warnings: list[Diagnostic] = field(default_factory=list)
    #: For a name in the options that this step has no match for, a warning under any key. It is
    #: given only if every step has that key, since the name may be meant for another step.
    unmatched: dict[str, Diagnostic] = field(default_factory=dict)

    def warn(self, warning: Diagnostic) -> None:
        self.warnings.append(warning)
