import io
import json
import os
import struct
import zipfile
from pathlib import Path

import jsonschema
import pytest

from adapters.settings import Settings
from adapters.teams import package
from memory.errors import SetupError
from tests.fakes.teams import APP_ID
from tests.support import teamlore

SCHEMAS = os.environ.get("APP_MANIFEST_SCHEMAS")


async def test_the_package_holds_the_manifest_and_both_icons():
    assert (await teamlore("manifest", "teams", "--output", "app.zip", teams_app_id=APP_ID)).code == 0
    with zipfile.ZipFile("app.zip") as built:
        manifest = json.loads(built.read("manifest.json"))
        sizes = {kind: struct.unpack(">II", built.read(name)[16:24]) for kind, name in manifest["icons"].items()}
    assert sizes == {"color": (192, 192), "outline": (32, 32)}
    assert {manifest["id"], manifest["bots"][0]["botId"], manifest["webApplicationInfo"]["id"]} == {APP_ID}
    assert "${" not in json.dumps(manifest)


def test_an_app_id_that_is_no_guid_is_refused():
    with pytest.raises(SetupError, match="not a GUID"):
        package.build(Settings(teams_app_id="teamlore"))


@pytest.mark.skipif(not SCHEMAS, reason="set APP_MANIFEST_SCHEMAS, as .ci/run does")
def test_the_manifest_is_valid_against_microsofts_schema():
    manifest = json.loads(
        zipfile.ZipFile(io.BytesIO(package.build(Settings(teams_app_id=APP_ID)))).read("manifest.json")
    )
    schema = Path(SCHEMAS, f"v{manifest['manifestVersion']}", "MicrosoftTeams.schema.json").read_text(
        encoding="utf-8-sig"
    )
    validator = jsonschema.Draft4Validator(json.loads(schema))
    assert [error.message for error in validator.iter_errors(manifest)] == []
    assert list(validator.iter_errors(manifest | {"accentColor": "teal"}))
