"""The constants of a Relay text. `print(mod)` leaves their data out, and may give their types."""

import re
from typing import Any

from ..common.constants import stand_in
from ..common.faults import SourceError, cause
from ..common.objects import variable_name
from ..omitted import OMITTED_NAME
from .relay_tokens import TENSOR_TYPE, code_of, line_of, substitute, type_comment

_CONSTANT = re.compile(r"meta\[relay\.Constant\]\[(\d+)\]")


def stand_ins(text: str) -> dict[int, Any]:
    """A constant for each whose type the text gives in a comment, by its number."""
    constants: dict[int, Any] = {}
    for found in _CONSTANT.finditer(code_of(text)):
        index, comment = int(found[1]), type_comment(text, found.end())
        if comment and index not in constants:
            tensor = TENSOR_TYPE.match(comment)
            shape = [int(size) for size in re.findall(r"\d+", tensor[1])] if tensor else []
            try:
                constants[index] = stand_in(shape, tensor[2] if tensor else comment.split()[0])
            except (TypeError, ValueError, MemoryError) as error:
                raise SourceError(f"{found[0]}: {cause(error)}", line_of(text, found)) from None
    return constants


def as_table(constants: dict[int, Any]) -> list[Any]:
    unused = stand_in([], "float32")
    return [constants.get(index, unused) for index in range(max(constants, default=-1) + 1)]


def as_parameters(text: str, typed: dict[int, Any]) -> tuple[str, dict[str, str]]:
    """Make the other constants parameters of `main`, so that their types can be inferred.

    Returns the text, and the name that each new parameter is to have.
    """
    code = code_of(text)
    untyped = [found for found in _CONSTANT.finditer(code) if int(found[1]) not in typed]
    if not untyped:
        return text, {}
    main = re.search(r"(?s)\bdef\s+@main\s*\((.*?)(?=\bdef\s+@|\Z)", code)
    for found in untyped:
        if not (main and main.start() < found.start() < main.end()):
            raise SourceError(
                f"{found[0]} has neither data nor a type: "
                "save the text with mod.astext(show_meta_data=True)",
                line_of(text, found),
            )
    names = {f"omitted_{found[1]}_": f"{OMITTED_NAME}[{found[1]}]" for found in untyped}
    listed = "".join(f"%{name}, " for name in names)
    text = substitute(r"\bdef\s+@main\s*\(", lambda _: f"def @main({listed}", text)

    def parameter(found: re.Match[str]) -> str:
        return found[0] if int(found[1]) in typed else f"%omitted_{found[1]}_"

    return substitute(_CONSTANT.pattern, parameter, text), names


def as_constants_again(typed_module: Any) -> Any:
    """Bind the parameters that `as_parameters` made, now that they have types."""
    from tvm import relay

    main = typed_module["main"]
    values = {
        each: stand_in([int(size) for size in each.checked_type.shape], each.checked_type.dtype)
        for each in main.params
        if variable_name(each).startswith(OMITTED_NAME)
    }
    typed_module["main"] = relay.bind(main, values)
    return typed_module
