"""The OpenAPI description and a reference page, both derived from the proto and its comments."""

from collections.abc import Iterator
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from trawline import __version__
from trawline.crawl.options import UNLIMITED
from trawline.export.formats import FORMATS
from trawline.rpc.json_format import is_map, parsed_names
from trawline.rpc.service import SERVICE, is_read_only

# The streaming calls that answer with a file, each with the file's types and what it holds.
_FILES = {
    "Export": (sorted({each.media_type for each in FORMATS.values()}), "A file in that format."),
    "ListChanges": (["application/x-ndjson"], "JSON Lines, as `trawline changes` prints them."),
}
HTTP_METHODS = {m.name: m for m in SERVICE.methods if not m.server_streaming or m.name in _FILES}
_TYPES = {
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
}
_ERROR = {"type": "object", "properties": dict.fromkeys(("code", "error"), {"type": "string"})}  # noqa: RUF024
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;max-width:56rem;margin:2rem auto;padding:0 1rem}
details{border-top:1px solid #dde3ea;padding:.6rem 0}summary{cursor:pointer}
code,pre{font:14px ui-monospace,monospace}pre{background:#f3f6f9;padding:.8rem;overflow:auto}
td{padding:.15rem .8rem .15rem 0;vertical-align:top}small{color:#5a6878}h4{margin:.8rem 0 .2rem}
"""


def request_type(method: Any) -> Any:
    is_export = method.name == "Export"
    return SERVICE.file.message_types_by_name["DownloadRequest"] if is_export else method.input_type


def _parameters(message: Any) -> Iterator[tuple[str, Any]]:
    """The fields that a query can set, with their names in it."""
    for field in message.fields:
        if not field.message_type:
            yield field.name, field
        elif not field.is_repeated:
            inner = (each for each in field.message_type.fields if not each.message_type)
            yield from ((f"{field.name}.{each.name}", each) for each in inner)


@cache
def _comments() -> dict[str, str]:
    """By `Message`, `Message.field` or `Service.Method`."""
    schema = FileDescriptorSet.FromString(
        files("trawline.v1").joinpath("schema.binpb").read_bytes()
    )
    comments = {}
    for file in schema.file:
        for place in file.source_code_info.location:
            text = " ".join((place.leading_comments or place.trailing_comments).split())
            match list(place.path):
                case [4, message, 2, field]:
                    owner = file.message_type[message]
                    comments[f"{owner.name}.{owner.field[field].name}"] = text
                case [6, service, 2, method]:
                    calls = file.service[service]
                    comments[f"{calls.name}.{calls.method[method].name}"] = text
    return comments


def _comment(owner: Any, member: Any) -> str:
    return _comments().get(f"{owner.name}.{member.name}", "")


def _value_schema(field: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if field.message_type:
        return _reference(field.message_type, schemas)
    if field.enum_type:
        return {"type": "string", "enum": [value.name.lower() for value in field.enum_type.values]}
    if field.name.endswith("_time"):
        return {"type": ["string", "null"], "format": "date-time"}
    schema = _TYPES.get(field.type, {"type": "integer"})
    return (
        {"anyOf": [schema, {"const": UNLIMITED[field.name]}]} if field.name in UNLIMITED else schema
    )


def _field_schema(field: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if is_map(field):
        return {"type": "object", "additionalProperties": {"type": "string"}}
    schema = _value_schema(field, schemas)
    if field.is_repeated:
        return {"type": "array", "items": schema}
    return {"anyOf": [schema, {"type": "null"}]} if field.has_presence else schema


def _reference(message: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if message.name not in schemas:
        schemas[message.name] = {"type": "object", "additionalProperties": False}
        schemas[message.name]["properties"] = {
            field.name: _field_schema(field, schemas) | {"description": _comment(message, field)}
            for field in message.fields
        } | {name: {"type": ["object", "null"]} for name in parsed_names(message)}
    return {"$ref": f"#/components/schemas/{message.name}"}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _success(method: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if method.name in _FILES:
        media_types, text = _FILES[method.name]
        return {"description": text, "content": {media_type: {} for media_type in media_types}}
    return {"description": "Done."} | _content(_reference(method.output_type, schemas))


def _operations(method: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    responses = {
        "200": _success(method, schemas),
        "default": {"description": "The error, in one line."} | _content(_ERROR),
    }
    shared = {"summary": _comment(SERVICE, method), "responses": responses}
    body = _content(_reference(request_type(method), schemas))
    operations = {"post": shared | {"operationId": method.name, "requestBody": body}}
    if is_read_only(method):
        parameters = [
            {"name": name, "in": "query", "schema": _value_schema(field, schemas)}
            for name, field in _parameters(request_type(method))
        ]
        operations["get"] = shared | {
            "operationId": f"{method.name}ByQuery",
            "parameters": parameters,
        }
    return operations


@cache
def description() -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    paths = {f"/v1/{name}": _operations(method, schemas) for name, method in HTTP_METHODS.items()}
    token = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Trawline", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": token},
        "security": [{}, {"token": []}],
    }


def _type_name(field: Any) -> str:
    if is_map(field):
        return "text by name"
    schema = _value_schema(field, {}) if not field.message_type else {}
    name = (
        " | ".join(schema.get("enum", ())) or schema.get("format") or schema.get("type", "number")
    )
    if field.message_type:
        name = f'<a href="#{field.message_type.name}">{field.message_type.name}</a>'
    return f"list of {name}" if field.is_repeated else str(name)


def _table(message: Any, with_inputs: bool = False) -> str:
    named = _parameters(message) if with_inputs else ((f.name, f) for f in message.fields)
    rows = (
        f"<tr><td><code>{name}</code><td><small>{_type_name(field)}</small>"
        + (f"<td><input name={name} aria-label={name}>" if with_inputs else "")
        + f"<td>{escape(_comment(field.containing_type, field))}"
        for name, field in named
    )
    return f"<table>{''.join(rows)}</table>"


def _section(name: str, method: Any) -> str:
    request = _table(request_type(method), is_read_only(method))
    if is_read_only(method):
        request = f'<form action="/v1/{name}">{request}<button>Try it</button></form>'
    response = _FILES[name][1] if name in _FILES else _table(method.output_type)
    verbs = "GET or POST" if is_read_only(method) else "POST"
    return (
        f"<details><summary><code><b>/v1/{name}</b></code> <small>{verbs}</small>"
        f" {escape(_comment(SERVICE, method))}</summary>"
        f"<h4>Request</h4>{request}<h4>Response</h4>{response}</details>"
    )


def reference_page(origin: str) -> str:
    known = SERVICE.file.pool.FindMessageTypeByName
    names = sorted(description()["components"]["schemas"])
    shared = [known(f"trawline.v1.{name}") for name in names if not name.endswith("Response")]
    shared = [m for m in shared if m.name == "SearchRequest" or not m.name.endswith("Request")]
    return (
        f"<!doctype html><meta charset=utf-8><title>Trawline API</title><style>{_STYLE}</style>"
        '<h1>Trawline API</h1><p>JSON over HTTP. Also as <a href="/openapi.json">OpenAPI</a>.'
        f'<pre>curl {escape(origin)}/v1/SubmitUrl --json \'{{"url": "example.com"}}\'\n'
        f"curl '{escape(origin)}/v1/Search?query=example'</pre>"
        + "".join(_section(name, method) for name, method in HTTP_METHODS.items())
        + "<h2>Types</h2>"
        + "".join(
            f"<h4 id={message.name}>{message.name}</h4>{_table(message)}" for message in shared
        )
    )
