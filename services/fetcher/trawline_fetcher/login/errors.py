"""The ways in which signing in fails. Each message is for the user, and holds no secret."""


class SignInError(Exception):
    pass


class NeedsBrowser(SignInError):
    """The site has not judged the password, and a browser may get further."""


class Unanswered(SignInError):
    """The password may have arrived, but nothing says whether it was right."""


class Unreachable(SignInError):
    """A host on the way does not answer for now."""


class Refused(SignInError):
    """The site judged the login wrong. Sending it again could lock the account."""


class SentBack(Refused):
    """It led back to the form without a word, as it also does if the new session ends at once."""


def shown(url: str) -> str:
    """Without the query, which may hold a token."""
    return url.partition("?")[0].partition(";")[0][:200]
