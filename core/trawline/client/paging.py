"""Follows a call's cursor to its end."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar


class _Paged(Protocol):
    cursor: str


Request = TypeVar("Request", bound=_Paged)
Response = TypeVar("Response", bound=_Paged)


def responses(call: Callable[[Request], Response], request: Request) -> Iterator[Response]:
    while True:
        response = call(request)
        yield response
        if not response.cursor:
            return
        request.cursor = response.cursor
