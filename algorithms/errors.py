"""The ways in which a job stops on purpose."""


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class WriteError(InputError):
    """An output could not be written, so going on with other inputs is no use."""


class CancelledError(Exception):
    """The user cancelled the job."""
