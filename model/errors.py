"""The one error that House Edge raises on purpose."""


class HouseEdgeError(Exception):
    """Bad input or a failed step. The message is for users: where, what, and what was expected."""
