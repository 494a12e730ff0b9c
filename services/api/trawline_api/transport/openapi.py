"""The OpenAPI description, derived from the proto and its comments."""

from collections.abc import Iterator
from functools import cache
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
FILES = {
    "Export": (sorted({each.media_type for each in FORMATS.values()}), "A file in that format."),
    "ListChanges": (["application/x-ndjson"], "JSON Lines, as `trawline changes` prints them."),
    "ExportLinkProblems": (["application/x-ndjson", "application/json", "text/csv"], "A file."),
}
HTTP_METHODS = {m.name: m for m in SERVICE.methods if not m.server_streaming or m.name in FILES}
_TYPES = {
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
}
_ERROR = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("code", "error", "field")},
}


def request_type(method: Any) -> Any:
    is_export = method.name == "Export"
    return SERVICE.file.message_types_by_name["DownloadRequest"] if is_export else method.input_type


def query_parameters(message: Any) -> Iterator[tuple[str, Any]]:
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


def comment(owner: Any, member: Any) -> str:
    return _comments().get(f"{owner.name}.{member.name}", "")


def value_schema(field: Any, schemas: dict[str, Any]) -> dict[str, Any]:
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
    schema = value_schema(field, schemas)
    if field.is_repeated:
        return {"type": "array", "items": schema}
    return {"anyOf": [schema, {"type": "null"}]} if field.has_presence else schema


def _reference(message: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if message.name not in schemas:
        schemas[message.name] = {"type": "object", "additionalProperties": False}
        schemas[message.name]["properties"] = {
            field.name: _field_schema(field, schemas) | {"description": comment(message, field)}
            for field in message.fields
        } | {name: {"type": ["object", "null"]} for name in parsed_names(message)}
    return {"$ref": f"#/components/schemas/{message.name}"}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _success(method: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    if method.name in FILES:
        media_types, text = FILES[method.name]
        return {"description": text, "content": {media_type: {} for media_type in media_types}}
    return {"description": "Done."} | _content(_reference(method.output_type, schemas))


def _operations(method: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    responses = {
        "200": _success(method, schemas),
        "default": {"description": "The error, in one line."} | _content(_ERROR),
    }
    shared = {"summary": comment(SERVICE, method), "responses": responses}
    body = _content(_reference(request_type(method), schemas))
    operations = {"post": shared | {"operationId": method.name, "requestBody": body}}
    if is_read_only(method):
        parameters = [
            {"name": name, "in": "query", "schema": value_schema(field, schemas)}
            for name, field in query_parameters(request_type(method))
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
