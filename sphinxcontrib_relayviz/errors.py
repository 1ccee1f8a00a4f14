"""The error that we raise for an author's mistake."""


class RelayvizError(Exception):
    """A problem whose message is fit to show as it is: the cause, and what to do."""


class OptionError(RelayvizError):
    """The options ask for something that this graph cannot give."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        #: The option to blame, if it is one alone.
        self.option = option
