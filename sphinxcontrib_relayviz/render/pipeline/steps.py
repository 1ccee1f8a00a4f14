"""What the steps of every view have in common."""

from collections.abc import Mapping, Sequence

from ...errors import Diagnostic
from ...views.graph.text.generated import ShownCode
from ..drawing import StepDrawing, Tab
from ..parts import Code, Part


def generated_step(label: str, code: ShownCode) -> StepDrawing:
    blocks: list[Part] = [Code(each.language, each.text, each.name) for each in code.kernels]
    return StepDrawing(label, code.summary, {}, [Tab("", code.summary, {}, blocks)])


def in_all(unmatched: Sequence[Mapping[str, Diagnostic]]) -> list[Diagnostic]:
    """The warnings whose key every mapping has. A name may be meant for one step or tab only."""
    first, *others = unmatched or [{}]
    return [warning for key, warning in first.items() if all(key in each for each in others)]
