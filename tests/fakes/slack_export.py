"""The export that an owner of the fake workspace would download."""

import json
import zipfile
from collections import defaultdict
from datetime import UTC, datetime

FILE_TOKEN = "xoxe-1-2"
_LISTS = {"public_channel": "channels.json", "private_channel": "groups.json"}


def write(fake, path):
    files = defaultdict(list, {"users.json": list(fake.users.values()), "channels.json": []})
    for channel in fake.channels.values():
        if channel.type in _LISTS:
            files[_LISTS[channel.type]].append(
                {"id": channel.id, "name": channel.name, "members": sorted(channel.members)}
            )
            for message in channel.messages:
                day = datetime.fromtimestamp(float(message["ts"]), UTC).date()
                files[f"{channel.name}/{day}.json"].append(_exported(message))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return path


def _exported(message):
    files = {"files": list(map(_with_token, message["files"]))} if "files" in message else {}
    return {name: value for name, value in message.items() if value is not None} | files


def _with_token(file):
    return file | {name: f"{url}?t={FILE_TOKEN}" for name, url in file.items() if name.startswith("url_private")}
