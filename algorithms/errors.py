"""The two ways in which a job stops on purpose."""


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class CancelledError(Exception):
    """The user cancelled the job."""
