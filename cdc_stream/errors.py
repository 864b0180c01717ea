"""The errors that callers can act on."""


class CdcError(Exception):
    """Its message is one line for the user: the cause, the place and the remedy."""


class NotFoundError(CdcError):
    """What was asked for is not, or is no longer, in the state."""


class UnavailableError(CdcError):
    """A server is down or full. The same call may succeed later."""


class DeposedError(CdcError):
    """This worker can no longer answer for the records that it holds, and must read them anew."""


class BadRecordError(CdcError):
    """One record cannot be read. It becomes a dead letter, and the stream goes on."""
