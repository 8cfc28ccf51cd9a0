"""Errors that a user can fix. The message names the cause and the fix, and is shown without a traceback."""


class LabelquorumError(Exception):
    """Base of every error that is meant to be read by a user."""


class InputError(LabelquorumError):
    """A file, labeling config or setting cannot be used as it is."""


class MalformedResultError(InputError):
    """One result cannot be read. It is left out and counted; the rest of the annotation still votes."""
