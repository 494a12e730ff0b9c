"""Secrets given by reference: `${NAME}` is a variable, and `$${NAME}` is the text `${NAME}`."""

import re
from collections.abc import Mapping

_REFERENCE = re.compile(r"\$(\$?)\{([^}]*)\}")
WEBHOOK_SECRET_VARIABLE = "TRAWLINE_WEBHOOK_SECRET"
WEBHOOK_SECRET_REFERENCE = f"${{{WEBHOOK_SECRET_VARIABLE}}}"


def variables_in(text: str) -> list[str]:
    return [name for escape, name in _REFERENCE.findall(text) if not escape]


def expand(text: str, variables: Mapping[str, str]) -> str:
    return _REFERENCE.sub(lambda match: match[0][1:] if match[1] else variables[match[2]], text)
