"""Errors that are meant for users. Each one's message is a single line that names the cause."""

from collections.abc import Sequence


class TrawlineError(Exception):
    """Base class. `code` is the name of the gRPC status that carries the error."""

    code = "INTERNAL"
    # The request's field that is at fault, where that is known.
    field = ""


class InvalidInput(TrawlineError):
    """The request is wrong, and sending it again will not help."""

    code = "INVALID_ARGUMENT"


class InvalidField(InvalidInput):
    """One field is wrong. `problem` follows its name in a sentence, so a form can use its label."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field, self.problem = field, problem

    def __str__(self) -> str:
        return f"{self.field} {self.problem}"


class NotFound(TrawlineError):
    """No such job, collection or page."""

    code = "NOT_FOUND"


class WrongState(TrawlineError):
    """The request cannot be carried out as things stand."""

    code = "FAILED_PRECONDITION"


class Unconfirmed(WrongState):
    """The request would publish pages that were fetched signed in, and must confirm that."""

    field = "publish_signed_in"


class OverLimit(TrawlineError):
    """The request passes a cap that the operator set."""

    code = "RESOURCE_EXHAUSTED"


class Unauthenticated(TrawlineError):
    """The token is missing or wrong."""

    code = "UNAUTHENTICATED"


class PermissionDenied(TrawlineError):
    """The search key, or the page that calls, may not do this."""

    code = "PERMISSION_DENIED"


class Unavailable(TrawlineError):
    """A server or the disk is out of service. Workers wait and try again."""

    code = "UNAVAILABLE"


class Misconfigured(Unavailable):
    """A store is set up wrongly. Workers say so at once, and carry on when it is mended."""


class MessageRefused(OverLimit):
    """The Log can never accept some messages of a batch. It has stored all the others."""

    def __init__(self, refused: dict[int, str], positions: Sequence[tuple[int, int]] = ()) -> None:
        super().__init__(refused)
        # The cause of each, by its position in the batch.
        self.refused = refused
        # As `publish` returns them, with (-1, -1) for each that was refused.
        self.positions = positions

    def __str__(self) -> str:
        return next(iter(self.refused.values()))


def error_for(code: str, message: str, field: str = "") -> TrawlineError:
    """The error that a gRPC status, and the field that came with it, stand for."""
    if field == Unconfirmed.field:
        error = Unconfirmed(message)
        error.add_note(f"To confirm, pass {field}=True.")
        return error
    if field:
        return InvalidField(field, message.removeprefix(f"{field} "))
    by_code = {kind.code: kind for kind in TrawlineError.__subclasses__()}
    return by_code.get(code, TrawlineError)(message)


def one_line(error: BaseException) -> str:
    """A library's error, fit to be part of one of ours."""
    return " ".join(str(error).split())[:300] or type(error).__name__


def quoted(text: str) -> str:
    """User input, shortened and escaped for a message."""
    return repr(text if len(text) <= 100 else text[:100] + "…")
