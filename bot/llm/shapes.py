"""What the shapes of the model's structured answers have in common."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError, WrapValidator, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

_One = TypeVar("_One")


class Terse(GenerateJsonSchema):
    """A schema is sent with every request, so it leaves out what tells a model nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


class _Strict(Terse):
    def model_schema(self, schema: Any) -> JsonSchemaValue:
        drawn = super().model_schema(schema)
        return drawn | {"required": [*drawn["properties"]], "additionalProperties": False}


@functools.cache
def strict(shape: type[BaseModel]) -> dict[str, Any]:
    return {"strict": True, "schema": shape.model_json_schema(schema_generator=_Strict)}


class Sparse(BaseModel):
    # Any field may be left out, but an object that has only other fields is no answer.
    @model_validator(mode="before")
    @classmethod
    def _has_this_shape(cls, value: Any) -> Any:
        if isinstance(value, dict) and value and value.keys().isdisjoint(cls.model_fields):
            raise ValueError("it has none of the fields")
        return value


def _the_sound_ones(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value or [])
    except ValidationError as error:
        broken = {fault["loc"][0] for fault in error.errors() if fault["loc"]}
        if not broken or len(broken) == len(value):
            raise
        return validate([one for position, one in enumerate(value) if position not in broken])


# One malformed member doesn't spoil the rest.
Several = Annotated[list[_One], WrapValidator(_the_sound_ones)]
# Models write null for a text that they have none of, and a lone number for a list of one.
Words = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Numbers = Annotated[list[int], BeforeValidator(lambda value: [value] if isinstance(value, int) else value or [])]
