"""Settings that shape what the bot does."""

from typing import Any

from pydantic import Field, SecretStr, field_validator

from memory.records import Person
from memory.settings import StoreSettings


class BotSettings(StoreSettings):
    openai_model: str | None = Field(None, description="The language model. Unset: answers are the cited items.")
    openai_api_key: SecretStr | None = Field(None, description="Its key, if its server wants one.")
    openai_base_url: str = Field(
        "https://api.openai.com/v1",
        pattern=r"^https?://.",
        description="Any server that speaks Chat Completions.",
    )
    model_seconds: float = Field(60, gt=0, description="The deadline for one answer, retries included.")
    context_tokens: int = Field(6000, ge=300, description="The budget for recalled memory and the thread in a prompt.")
    quiet_seconds: float = Field(
        600, ge=0, le=86_400, description="How long a thread rests before it is read for decisions and failures."
    )
    admins: frozenset[str] = Field(
        frozenset(), description="User ids, separated by commas, who count as admins besides Slack's own."
    )

    context_api_key: SecretStr | None = Field(
        None,
        description="The Context API's shared key. Unset: the API is closed. With `TEAMLORE_URL`, the key to send.",
    )

    def is_listed_admin(self, person: Person) -> bool:
        return person.ref.id in self.admins and person.standing == "member"

    @field_validator("admins", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value
