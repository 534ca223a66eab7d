"""The one error and the one warning that House Edge raises on purpose."""


class HouseEdgeError(Exception):
    """Bad input or a failed step. The message is for users: where, what, and what was expected."""


class Notice(UserWarning):
    """Something that users should know, though the work goes on."""
