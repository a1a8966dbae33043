"""How a run can end badly, besides bad input (`StudyError`)."""


class RunError(Exception):
    """A failure whose message says all there is to say, so it is shown with no traceback."""


class TransientError(RunError):
    """A failure that may not happen again. Nothing else is retried."""


class GateError(RunError):
    """The study ran to its end, and a gate did not pass."""
