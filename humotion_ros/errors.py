"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, message or parameter that cannot be used. The text names the cause and the remedy."""
