"""The API's reference page, with a form that tries each call that only reads."""

import base64
import hashlib
import re
from html import escape
from importlib.resources import files
from typing import Any

from trawline.rpc.json_format import is_map
from trawline.rpc.service import SERVICE, is_read_only
from trawline_api.transport.openapi import (
    FILES,
    HTTP_METHODS,
    comment,
    description,
    query_parameters,
    request_type,
    value_schema,
)

_STYLE = files(__package__).joinpath("reference.css").read_text()
_SCRIPT = files(__package__).joinpath("reference.js").read_text()
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
PAGE_POLICY = (
    f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; connect-src 'self'; "
    "style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
)
_TOKEN_BOX = (
    "<p><label>Token <input id=token type=password autocomplete=off></label> "
    "<small>TRAWLINE_TOKEN or a search key, if the API needs one. It is not stored.</small>"
)


def reference_page(origin: str, needs_token: bool) -> str:
    curl = 'curl --oauth2-bearer "$TRAWLINE_TOKEN"' if needs_token else "curl"
    return (
        "<!doctype html><html lang=en><meta charset=utf-8><title>Trawline API</title>"
        f'<meta name=viewport content="width=device-width"><style>{_STYLE}</style>'
        '<h1>Trawline API</h1><p>JSON over HTTP. Also as <a href="/openapi.json">OpenAPI</a>.'
        f'<pre>{curl} {escape(origin)}/v1/SubmitUrl --json \'{{"url": "example.com"}}\'\n'
        f"{curl} '{escape(origin)}/v1/Search?query=example'</pre>{_TOKEN_BOX}"
        + "".join(_section(name, method) for name, method in HTTP_METHODS.items())
        + "<h2>Types</h2>"
        + "".join(f"<h4 id={kind.name}>{kind.name}</h4>{_table(kind)}" for kind in _shared_types())
        + f"<script type=module>{_SCRIPT}</script>"
    )


def _shared_types() -> list[Any]:
    names = sorted(description()["components"]["schemas"])
    shared = (n for n in names if n == "SearchRequest" or not n.endswith(("Request", "Response")))
    return [SERVICE.file.pool.FindMessageTypeByName(f"trawline.v1.{name}") for name in shared]


def _section(name: str, method: Any) -> str:
    request = _table(request_type(method), is_read_only(method))
    if is_read_only(method):
        request = (
            f'<form action="/v1/{name}"{" data-file" * (name in FILES)}>{request}'
            "<button>Try it</button><output></output></form>"
        )
    response = FILES[name][1] if name in FILES else _table(method.output_type)
    verbs = "GET or POST" if is_read_only(method) else "POST"
    return (
        f"<details><summary><code><b>/v1/{name}</b></code> <small>{verbs}</small>"
        f" {_prose(comment(SERVICE, method))}</summary>"
        f"<h4>Request</h4>{request}<h4>Response</h4>{response}</details>"
    )


def _table(message: Any, with_inputs: bool = False) -> str:
    named = query_parameters(message) if with_inputs else ((f.name, f) for f in message.fields)
    rows = (
        f"<tr><td><code>{name}</code><td><small>{_type_name(field)}</small>"
        + (f"<td>{_input(name, field)}" if with_inputs else "")
        + f"<td>{_prose(comment(field.containing_type, field))}"
        for name, field in named
    )
    return f"<table>{''.join(rows)}</table>"


def _prose(text: str) -> str:
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(text))


def _input(name: str, field: Any) -> str:
    schema = value_schema(field, {})
    choices = ("true", "false") if schema.get("type") == "boolean" else schema.get("enum")
    if not choices:
        return f"<input name={name} aria-label={name}>"
    options = "".join(f"<option>{choice}</option>" for choice in ("", *choices))
    return f"<select name={name} aria-label={name}>{options}</select>"


def _type_name(field: Any) -> str:
    if is_map(field):
        return "text by name"
    schema = value_schema(field, {}) if not field.message_type else {}
    name = (
        " | ".join(schema.get("enum", ())) or schema.get("format") or schema.get("type", "number")
    )
    if field.message_type:
        name = f'<a href="#{field.message_type.name}">{field.message_type.name}</a>'
    return f"list of {name}" if field.is_repeated else str(name)
