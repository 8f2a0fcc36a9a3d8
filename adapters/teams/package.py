"""The Teams app package: a ZIP of the manifest and its icons."""

import io
import uuid
import zipfile
from importlib import resources
from string import Template

from adapters.settings import Settings
from memory.errors import SetupError
from memory.values.records import Place

# Teams demands a website, a privacy statement and terms. They are the organisation's own.
_NO_SITE = "https://example.com"
UPDATE = "Run `teamlore manifest teams`, and upload the package as an update in the Teams admin center."


def takes_no_files(place: Place) -> bool:
    """Whether the package that is installed there is known to be from before 1.0.0, the first that asks for files."""
    return str(place.details.get("app_version")).startswith("0.")


def build(settings: Settings) -> bytes:
    try:
        app_id = uuid.UUID(settings.teams_app_id) if settings.teams_app_id else uuid.UUID(int=0)
    except ValueError:
        raise SetupError(
            "TEAMS_APP_ID is not a GUID. Copy the Microsoft App ID from the bot's page in Azure."
        ) from None
    site = settings.public_url if settings.public_url and settings.public_url.startswith("https:") else _NO_SITE
    kept = resources.files("manifest") / "teams"
    manifest = Template((kept / "manifest.json").read_text(encoding="utf-8")).safe_substitute(app_id=app_id, site=site)
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest)
        for icon in ("color.png", "outline.png"):
            archive.writestr(icon, (kept / icon).read_bytes())
    return package.getvalue()
