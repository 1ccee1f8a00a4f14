"""The warning for a series that ends with no code, because its TVM lacks the target."""

from collections.abc import Iterable

from ..errors import Diagnostic
from ..graph import Step
from ..render.drawing import StepDrawing


def lacking_code(target: str | None, steps: Iterable[Step | StepDrawing]) -> list[Diagnostic]:
    """``target`` is the value of ``codegen``. Any other fault of that option is raised."""
    if not target or any(step.generated for step in steps):
        return []
    message = f"this TVM was built without code generation for {target}, so that step is left out"
    remedy = "Name another target, such as c, or choose a TVM that has this one"
    with_option, with_flag = f"{remedy} with :env:.", f"{remedy} with --python."
    return [Diagnostic("exec", message, with_option, with_flag, "codegen")]
