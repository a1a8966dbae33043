"""How a run can end badly, besides bad input (`StudyError`)."""

from evenhand import StudyError


class RunError(Exception):
    """A failure whose message says all there is to say, so it is shown with no traceback."""


class TransientError(RunError):
    """A failure that may not happen again. Nothing else is retried."""


class GateError(RunError):
    """The study ran to its end, and a gate did not pass."""


class PrivateError(Exception):
    """A failure whose `reason` may quote the table, and so is left out of its message."""

    reason = ""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Prefect saves a failed run's exception, which must not take the reason with it."""
        return type(self), self.args


class StageInputError(PrivateError, StudyError):
    """A stage, or a sweep's plan, refused its input."""


class StageCrashError(PrivateError, RunError):
    """A stage ended with another error."""


class CellError(RunError):
    """A sweep's cell failed. Its `reason` may quote the table, and goes only to the study."""

    reason = ""
