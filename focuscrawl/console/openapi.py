"""The OpenAPI 3.1 document, made from the operations' types and docstrings."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from focuscrawl import __version__
from focuscrawl.console.operations import JSON, Operation

Schema = dict[str, Any]


class Error(msgspec.Struct):
    error: str


def document(operations: Sequence[Operation]) -> Schema:
    wanted = [Error, *(kind for operation in operations for kind in _json_types(operation))]
    found, components = msgspec.json.schema_components(
        wanted, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(wanted, found, strict=True))
    paths: dict[str, Schema] = {}
    for operation in operations:
        entry = _entry(operation, schemas, components)
        paths.setdefault(operation.path, {})[operation.method.lower()] = entry
    return {
        "openapi": "3.1.0",
        "info": {"title": "focuscrawl", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}],
    }


def _json_types(operation: Operation) -> list[Any]:
    parts = ["query", "body"] + ["return"] * (operation.media_type == JSON)
    return [operation.types[part] for part in parts if part in operation.types]


def _entry(operation: Operation, schemas: dict[Any, Schema], components: Schema) -> Schema:
    summary, _, more = (inspect.getdoc(operation.function) or "").partition("\n\n")
    types, text = operation.types, {"type": "string"}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": text}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    if "query" in types:
        query = components[types["query"].__name__]
        parameters += [
            {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
            for name, schema in query["properties"].items()
        ]
    result = schemas[types["return"]] if operation.media_type == JSON else text
    entry = {
        "operationId": operation.function.__name__,
        "summary": summary,
        "parameters": parameters,
        "responses": {
            str(operation.status): {
                "description": "Done",
                **_content(result, operation.media_type),
            },
            "4XX": {"description": "Refused, with the reason", **_content(schemas[Error])},
        },
    }
    if more:
        entry["description"] = more
    if "body" in types:
        entry["requestBody"] = _content(schemas[types["body"]])
    return entry


def _content(schema: Schema, media_type: str = JSON) -> Schema:
    return {"content": {media_type: {"schema": schema}}}
