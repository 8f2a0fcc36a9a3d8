"""The OpenAPI document, generated from the operations and their models."""

import functools
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from adapters.api.operations import KEY_HEADER, OPERATIONS, PREFIX, Operation
from memory.agents.shapes import Failure

Json = dict[str, Any]
_REFERENCE = "#/components/schemas/{model}"
_FAILURES = {
    "400": "The request can't be read.",
    "401": "No key was sent.",
    "403": "The key is wrong, or may not do this.",
    "404": "There is no such item, or this key may not see it.",
    "413": "The body is larger than 1 MiB.",
    "422": "The request is not valid. `detail` says why.",
    "503": "The database or the chat platform is not answering. Try again.",
}


@functools.cache
def document() -> Json:
    bodies = [
        operation.request for operation in OPERATIONS.values() if operation.method == "POST" and operation.request
    ]
    models: list[type[BaseModel]] = [Failure, *bodies, *(operation.response for operation in OPERATIONS.values())]
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    paths: dict[str, Json] = {}
    for operation in OPERATIONS.values():
        paths.setdefault(PREFIX + operation.path, {})[operation.method.lower()] = _operation(operation)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Teamlore Context API", "version": "1"},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": KEY_HEADER}},
        },
    }


def _content(model: type[BaseModel]) -> Json:
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}


def _operation(operation: Operation) -> Json:
    responses = {"200": {"description": "Done.", "content": _content(operation.response)}}
    responses |= {
        status: {"description": meaning, "content": _content(Failure)} for status, meaning in _FAILURES.items()
    }
    described: Json = {"operationId": operation.name, "summary": operation.summary, "responses": responses}
    if operation.request is None:
        described["parameters"] = [
            {"name": "id", "in": "path", "required": True, "schema": {"type": "integer", "minimum": 0}}
        ]
    elif operation.method == "POST":
        described["requestBody"] = {"required": True, "content": _content(operation.request)}
    else:
        schema = operation.request.model_json_schema()
        described["parameters"] = [
            _parameter(name, field, name in schema.get("required", ())) for name, field in schema["properties"].items()
        ]
    return described


def _parameter(name: str, field: Json, required: bool) -> Json:
    # A query has no null: an optional parameter is left out.
    schema = field["anyOf"][0] if "anyOf" in field else field
    return {
        "name": name,
        "in": "query",
        "required": required,
        "description": field.get("description", ""),
        "schema": schema,
    }
