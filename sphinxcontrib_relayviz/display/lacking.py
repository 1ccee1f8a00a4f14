"""The warning for a series that ends with no code, because its TVM lacks the target."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import Diagnostic
from ..render.drawing import Drawing

if TYPE_CHECKING:
    from ..graph import Series


def lacking_code(target: str | None, diagram: Series | Drawing) -> list[Diagnostic]:
    """A warning if ``codegen`` named a ``target``, but the diagram has no generated code.

    That happens only where TVM lacks the target. Any other fault of the option raises an error.
    """
    if isinstance(diagram, Drawing):
        has_code = diagram.has_generated_code
    else:
        has_code = any(step.generated for step in diagram)
    if not target or has_code:
        return []
    message = f"this TVM was built without code generation for {target}, so that step is left out"
    remedy = "Name another target, such as c, or choose a TVM that has this one"
    with_option, with_flag = f"{remedy} with :env:.", f"{remedy} with --python."
    return [Diagnostic("exec", message, with_option, with_flag, "codegen")]
