"""Settings that shape what the bot does."""

from typing import Any

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from memory.settings import StoreSettings
from memory.values.audience import TERMINAL
from memory.values.records import Person, Place


class BotSettings(StoreSettings):
    channel_lists = ("TEAMLORE_CHANNELS",)

    openai_model: str | None = Field(None, description="The language model. Unset: answers are the cited items.")
    openai_api_key: SecretStr | None = Field(None, description="Its key, if its server wants one.")
    openai_base_url: str = Field(
        "https://api.openai.com/v1",
        pattern=r"^https?://.",
        description="Any server that speaks Chat Completions.",
    )
    reading_model: str | None = Field(
        None,
        description="A cheaper model on the same server, to read conversations and judge conflicts and warnings. "
        "Default: `OPENAI_MODEL`.",
    )
    model_seconds: float = Field(60, gt=0, description="The deadline for one answer, with its retries and tool calls.")
    model_calls_per_minute: int = Field(
        20,
        ge=1,
        le=10**6,
        description="Each person's requests, however many calls one takes. Past it, answers come from memory alone.",
    )
    daily_tokens: int | None = Field(
        None, ge=0, description="The model's tokens for each UTC day. Past it, likewise. Unset: no cap."
    )
    context_tokens: int = Field(6000, ge=300, description="The budget for recalled memory and the thread in a prompt.")
    quiet_seconds: float = Field(
        600, ge=0, le=86_400, description="How long a channel or chat rests before what is new in it is read."
    )
    files: bool = Field(True, description="`off`: files that are shared in chat are neither fetched nor read.")
    channels: frozenset[str] = Field(
        frozenset(), description="Ids or names, separated by commas, of the only channels to serve. Unset: all."
    )
    admins: frozenset[str] = Field(
        frozenset(), description="User ids, separated by commas, who count as admins besides Slack's own."
    )

    context_api_key: SecretStr | None = Field(
        None,
        description="The Context API's shared key. Unset: the API is closed. With `TEAMLORE_URL`, the key to send.",
    )

    public_url: str | None = Field(
        None,
        pattern=r"^https?://.",
        description="The address at which others reach this server, for links to the web page.",
    )

    def allows(self, place: Place) -> bool:
        """A direct chat and the terminal need no listing."""
        if not self.channels or place.kind == "direct" or place.ref.platform == TERMINAL:
            return True
        return place.ref.id in self.channels or bool(place.name and place.name.casefold() in self._channel_names)

    @property
    def _channel_names(self) -> set[str]:
        return {name.removeprefix("#").casefold() for name in self.channels}

    def is_listed_admin(self, person: Person) -> bool:
        return person.ref.id in self.admins and person.is_member

    @field_validator("reading_model")
    @classmethod
    def _beside_a_model(cls, value: str | None, given: ValidationInfo) -> str | None:
        if value and not given.data.get("openai_model"):
            raise ValueError("it needs OPENAI_MODEL too. Set that, or unset this")
        return value

    @field_validator("admins", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("channels", mode="before")
    @classmethod
    def _separated(cls, value: Any) -> Any:
        """By commas, as a Teams channel's name can hold spaces. `#eng #ops` can only be two."""
        if not isinstance(value, str):
            return value
        names = []
        for part in value.split(","):
            names += part.split() if all(word.startswith("#") for word in part.split()) else [part.strip()]
        if value and not any(name.strip("#") for name in names):
            raise ValueError("it names no channel. Write it like #eng,#ops, or unset it to serve them all")
        return names
