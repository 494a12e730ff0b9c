"""Takes the values that do not fit out of a page's fields, and reports them."""

from collections.abc import Sequence
from typing import Any

from trawline.page.fields.typed import Misfit
from trawline.v1.page_pb2 import FieldError

MAX_ERRORS = 20
_LONGEST_TEXT = 200
_IN_DETAIL = 3


def take_misfits(fields: dict[str, Any]) -> list[FieldError]:
    """Each becomes None in `fields`."""
    errors: list[FieldError] = []
    for name, value in fields.items():
        fields[name] = _without_misfits(value, name, errors)
    return errors


def _without_misfits(value: object, path: str, errors: list[FieldError]) -> object:
    if isinstance(value, Misfit):
        if len(errors) < MAX_ERRORS:
            text = value.text[:_LONGEST_TEXT]
            errors.append(FieldError(field=path, text=text, problem=value.problem))
        return None
    if isinstance(value, list):
        return [_without_misfits(item, f"{path}[{n}]", errors) for n, item in enumerate(value, 1)]
    if isinstance(value, dict):
        return {key: _without_misfits(item, f"{path}.{key}", errors) for key, item in value.items()}
    return value


def hide_texts_not_in(kept_text: str, errors: Sequence[FieldError]) -> None:
    """Processors do not see the errors, so these may quote only what the processors left."""
    words = " ".join(kept_text.split()) if errors else ""
    for error in errors:
        if " ".join(error.text.split()) not in words:
            error.text = ""


def in_words(error: FieldError) -> str:
    return f"{error.field}: {repr(error.text) if error.text else 'the value'} {error.problem}"


def summary(errors: Sequence[FieldError]) -> str:
    more = " | and more, in the page's field_errors" if len(errors) > _IN_DETAIL else ""
    return " | ".join(map(in_words, errors[:_IN_DETAIL])) + more
