"""What we tell an author of a fault: as data, and as an exception."""

from typing import NamedTuple

_PUBLIC_CAUSES = {"option": "its options do not fit it", "layout": "it could not be laid out"}


class Diagnostic(NamedTuple):
    """One fault, on its way from wherever it was found to a warning or the terminal."""

    #: The subtype of the Sphinx warning: ``exec``, ``option``, ``import``, ``layout`` or ``ref``.
    subtype: str
    #: The cause. It may hold the author's own words, so nothing rewords it.
    message: str
    #: What to do about it, in whole sentences.
    remedy: str = ""
    #: The same in terms of flags, where ``remedy`` speaks of conf.py or the directive.
    command_remedy: str | None = None
    #: The option to blame, if it is one alone.
    option: str = ""
    #: The line of the author's code or file, from 1, where that is known.
    line: int | None = None
    #: The cause in words that are safe to publish: our own, and at most an exception's type.
    public: str = ""

    def published(self) -> str:
        """The cause as a page or a manifest may give it. ``message`` may hold a secret."""
        if self.public:
            return self.public
        if self.option:
            return f"its option {self.option} failed"
        return _PUBLIC_CAUSES.get(self.subtype, "its code or its file gave no graph")

    def text(self, *, command_line: bool = False) -> str:
        differs = command_line and self.command_remedy is not None
        remedy = self.command_remedy if differs else self.remedy
        return f"{self.message.rstrip('.')}. {remedy}" if remedy else self.message


class RelayvizError(Exception):
    """A problem whose message is fit to show as it is: the cause, and what to do."""

    subtype = "exec"

    def __init__(
        self,
        message: str = "",
        *,
        remedy: str = "",
        command_remedy: str | None = None,
        option: str = "",
        line: int | None = None,
    ) -> None:
        self.diagnostic = Diagnostic(self.subtype, message, remedy, command_remedy, option, line)
        super().__init__(self.diagnostic.text())


def type_behind(error: BaseException | None) -> str:
    """The name of an exception's type. For one of ours, that of its cause, or "" if it has none."""
    while isinstance(error, RelayvizError):
        error = error.__cause__ or error.__context__
    return "" if error is None else type(error).__name__


class OptionError(RelayvizError):
    """The options ask for something that this graph cannot give."""

    subtype = "option"

    def __init__(
        self, message: str, option: str = "", remedy: str = "", command_remedy: str | None = None
    ) -> None:
        super().__init__(message, remedy=remedy, command_remedy=command_remedy, option=option)
        self.option = option
