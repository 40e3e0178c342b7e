"""The statuses of kf.h as exceptions."""


class Error(Exception):
    """A fault in kf, and the base of its other errors."""


class BadInputError(Error, ValueError):
    """The message gives the file, the place and the cause."""


class MissingError(Error):
    """Something is missing on this machine; the message gives the remedy."""


class CancelledError(Error):
    """Stopped before there was anything to return."""


BY_STATUS: dict[int, type[Error]] = {2: BadInputError, 3: MissingError, 5: CancelledError}
