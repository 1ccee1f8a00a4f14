"""The largest graph that a diagram holds, and the time that it gets by default."""

from collections.abc import Mapping

from .errors import OptionError

#: The most operators in a diagram. It is over thirty times as many as ResNet-152 has.
MOST_OPERATORS = 50_000
BLOCK_SECONDS, LAYOUT_SECONDS = 120.0, 20.0
#: On Windows, a crash is an exit status of this or more: 0xC0000005 for a bad address.
WINDOWS_CRASH = 0x80000000
#: The remedy for running out of memory, in a build and on the command line.
OUT_OF_MEMORY = "Make the model smaller, or lower relayviz_jobs.", "Make the model smaller."


def draws_all(options: Mapping[str, object]) -> bool:
    """Whether these view options put every operator of the entry point in the diagram."""
    is_part = options.get("focus") or options.get("function")
    return options.get("view") not in ("calls", "text") and not is_part


def refuse_if_huge(operators: int) -> None:
    if operators > MOST_OPERATORS:
        raise OptionError(
            f"this graph has {operators:,} operators, and a diagram holds {MOST_OPERATORS:,} at "
            "most",
            remedy="Draw a part of it with the option focus or function.",
            command_remedy="Draw a part of it with --focus or --function.",
        )
