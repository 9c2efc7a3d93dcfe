"""Failures that a user can mend. Each message is one line that names the cause and the mend."""


class BnsumdError(Exception):
    """Something went wrong with an input or the machine."""

    exit_code = 1


class UsageError(BnsumdError):
    """The call or the configuration is wrong."""

    exit_code = 2
