"""Settings, from the environment or `.env`. Each layer adds its own fields to the one below."""

import getpass
import io
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import platformdirs
from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from memory.errors import SetupError

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_CONNECTIONS = 17
# Claude Code keeps no more than 10,000 characters of a hook's output.
DEFAULT_BOOT_TOKENS = 2600
IS_POSIX = hasattr(os, "geteuid")
# These also answer to their conventional names. Any other name needs the prefix.
_CONVENTIONAL = ("DATABASE_URL", "OPENAI_", "SLACK_", "TEAMS_APP_", "TEAMS_TENANT_", "CONTEXT_API_KEY")
# Looser than dotenv, so that a line which it can't parse is still recognised.
_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?'?(?P<name>\w*)'?[ \t]*=?(?P<written>.*)", re.DOTALL)
_COMMENT = re.compile(r"(?<!\S)#+(?!\S)")


def variable(field: str) -> str:
    """The name under which a field is documented."""
    name = field.upper()
    return name if name.startswith(_CONVENTIONAL) else f"TEAMLORE_{name}"


def _default_cache() -> Path:
    # Root runs PostgreSQL as another user, who can't reach programs under root's home.
    return Path("/var/cache/teamlore") if IS_POSIX and os.geteuid() == 0 else platformdirs.user_cache_path("teamlore")


def check_posix() -> None:
    if not IS_POSIX:
        raise SetupError(
            "On Windows, Teamlore works only as a client: set TEAMLORE_URL for remember, recall, boot, snapshot and "
            "mcp. For all else, use WSL or a container."
        )


def login_name() -> str:
    """Whom the command line and Python write as."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "you"


def environment(channel_lists: Collection[str] = ()) -> dict[str, str | None]:
    try:
        text = Path(".env").read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):
        text = ""
    except (UnicodeError, OSError) as error:
        raise SetupError(f"Can't read .env ({error}). Make it readable and save it as UTF-8.") from error
    bindings = list(parse_stream(io.StringIO(text)))
    lines = [binding.original.string for binding in bindings]
    # Only the last line for a name counts, and only if the environment doesn't set it.
    listed = {
        found["name"]: (position, found["written"].rstrip())
        for position, line in enumerate(lines)
        if (found := _ASSIGNMENT.match(line)) and found["name"] in channel_lists and found["name"] not in os.environ
    }
    for name, (position, written) in listed.items():
        lines[position] = _with_channels(name, written, bindings[position])
    values = dotenv_values(stream=io.StringIO("".join(lines)))
    for name, (_, written) in listed.items():
        if written.strip() not in ("", '""', "''") and not (values.get(name) or "").strip():
            raise SetupError(
                f"{name} in .env names no channel, as `{written.strip()}` is a comment or comes to nothing, so "
                f"every channel would be served. Write it like {name}=#eng,#ops. To serve them all, remove the line."
            )
    return {**values, **os.environ}


def _with_channels(name: str, written: str, binding: Binding) -> str:
    """The line without the spaces that would make dotenv take `#name` for a comment."""
    cure = f'Write it like {name}="#eng, #ops", and put a space after the # of a comment.'
    if binding.error or (binding.value is None and written):
        raise SetupError(f"{name} in .env can't be read: its = is missing or a quote is out of place. {cure}")
    unclear = SetupError(f"{name} in .env has a # that could begin either a channel or a comment. {cure}")
    if (quote := written.lstrip()[:1]) in ("'", '"'):
        if _COMMENT.split(written.lstrip()[1:].partition(quote)[2])[0].strip():
            raise unclear
        return binding.original.string
    names: list[str] = []
    for part in _COMMENT.split(written)[0].split(","):
        if all(word.startswith("#") for word in part.split()):
            names += part.split()
        elif re.search(r"\s#", part):
            raise unclear
        else:
            names.append(part.strip())
    return f"{name}={','.join(names)}\n"


class StoreSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    # The variables in which `#name` is a channel, and not a comment.
    channel_lists: ClassVar[tuple[str, ...]] = ()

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
    database_connections: int = Field(
        DEFAULT_CONNECTIONS, ge=5, le=200, description="The most that one process opens. Keep within a pooler's size."
    )
    embedding_model: str = Field(
        DEFAULT_EMBEDDING_MODEL,
        description="An ONNX or BERT model on Hugging Face or in a folder, or a model's name at the endpoint below.",
    )
    embedding_url: str | None = Field(
        None, description="An OpenAI-compatible embeddings endpoint. Unset: embed in this process."
    )
    embedding_key: SecretStr | None = Field(None, description="That endpoint's key.")
    rerank_model: str | None = Field(None, description="Accepted and ignored. Nothing is reranked.")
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
        found = environment(cls.channel_lists) if given is None else given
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
