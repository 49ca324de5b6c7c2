from bot.errors import ReprobotError


class SandboxUnavailable(ReprobotError):
    """Nothing can be run on this machine until the operator mends what the message names."""


class Cancelled(ReprobotError):
    """The caller no longer wants the result."""


class BuildUnavailable(ReprobotError):
    """One build could not be found or installed. Others may still work."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
