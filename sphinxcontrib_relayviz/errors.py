"""The error that we raise for an author's mistake."""


class RelayvizError(Exception):
    """A problem whose message is fit to show as it is: the cause, and what to do."""


class OptionError(RelayvizError):
    """The options ask for something that this graph cannot give."""
