"""Failures whose message is meant for the person who ran the command."""


class ReprobotError(Exception):
    """Reprobot could not do its job. The message names the cause and, if known, the cure."""

    exit_code = 1


class InputError(ReprobotError):
    """Bad usage, input or config."""

    exit_code = 2


class SandboxUnavailable(ReprobotError):
    """Nothing can be run on this machine until the operator mends what the message names."""


class Cancelled(ReprobotError):
    """The caller no longer wants the result."""

    def __init__(self, message: str = "The run was cancelled.") -> None:
        super().__init__(message)


class BuildUnavailable(ReprobotError):
    """One build could not be found or installed. Others may still work."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Outage(BuildUnavailable):
    """The package index or this machine failed, and not the build. The same install can work later."""

    def __init__(self, message: str) -> None:
        super().__init__("install-failed", message)


class IncompleteBuild(InputError):
    """The caller's own build lacks the runtime's module."""


class NoSuchVersion(InputError):
    """The caller named a version that the package index does not have."""

    def __init__(self, version: str, message: str) -> None:
        super().__init__(message)
        self.version = version
