"""Failures whose message is meant for the person who ran the command."""


class ReprobotError(Exception):
    """Reprobot could not do its job. The message names the cause and, if known, the cure."""

    exit_code = 1


class InputError(ReprobotError):
    """Bad usage, input or config."""

    exit_code = 2
