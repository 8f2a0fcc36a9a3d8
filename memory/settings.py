"""Settings, from the environment or `.env`. Each layer adds its own fields to the one below."""

import getpass
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import platformdirs
from dotenv import dotenv_values
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from memory.errors import SetupError

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
# These also answer to their conventional names. Any other name needs the prefix.
_CONVENTIONAL = ("DATABASE_URL", "OPENAI_", "SLACK_", "TEAMS_APP_", "TEAMS_TENANT_", "CONTEXT_API_KEY")


def variable(field: str) -> str:
    """The name under which a field is documented."""
    name = field.upper()
    return name if name.startswith(_CONVENTIONAL) else f"TEAMLORE_{name}"


def _default_cache() -> Path:
    # Root runs PostgreSQL as another user, who can't reach programs under root's home.
    return Path("/var/cache/teamlore") if os.geteuid() == 0 else platformdirs.user_cache_path("teamlore")


def login_name() -> str:
    """Whom the command line and Python write as."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "you"


def environment() -> dict[str, str | None]:
    try:
        return {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
    except (UnicodeError, OSError) as error:
        raise SetupError(f"Can't read .env ({error}). Make it readable and save it as UTF-8.") from error


class StoreSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("teamlore"),
        description="Where the built-in database keeps its data. Default: your user's data folder.",
    )
    cache: Path = Field(
        default_factory=_default_cache,
        description="For programs and models. Default: your cache folder; as root, `/var/cache/teamlore`.",
    )
    database_url: SecretStr | None = Field(
        None, description="A PostgreSQL with pgvector 0.8 or later. Unset: the built-in one."
    )
    embedding_model: str = Field(
        DEFAULT_EMBEDDING_MODEL,
        description="An ONNX or BERT model on Hugging Face or in a folder, or a model's name at the endpoint below.",
    )
    embedding_url: str | None = Field(
        None, description="An OpenAI-compatible embeddings endpoint. Unset: embed in this process."
    )
    embedding_key: SecretStr | None = Field(None, description="That endpoint's key.")
    rerank_model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        description="An English BERT cross-encoder that orders what the language model is given. `off`: none.",
    )
    archive_days: int | None = Field(
        None,
        ge=0,
        le=36500,
        description="How long chat messages are archived. Unset: for good. 0: no archive.",
    )

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @classmethod
    def load(cls, given: Mapping[str, str | None] | None = None, **overrides: Any) -> Self:
        """An empty value means unset, so an empty TEAMLORE_ form switches a conventional one off."""
        found = environment() if given is None else given
        values: dict[str, Any] = {}
        for field in cls.model_fields:
            value = found.get(f"TEAMLORE_{field.upper()}", found.get(variable(field)))
            if value and value.strip():
                values[field] = value.strip()
        try:
            return cls(**{**values, **overrides})
        except ValidationError as error:
            faults = [
                f"{variable(str(fault['loc'][0]))}: {fault['msg']}" if fault["loc"] else fault["msg"]
                for fault in error.errors()
            ]
            cause = "; ".join(faults).replace("Value error, ", "").rstrip(".")
            raise SetupError(f"{cause}. Correct it in the environment or in .env.") from None
