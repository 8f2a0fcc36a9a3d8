"""A release's source, from git history. Put on PYTHONPATH, it runs with this interpreter and its libraries."""

import io
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

RELEASE = "b21f101"
CHECKOUT = Path(__file__).parents[1]


class MissingReleaseError(Exception):
    pass


def unpack(commit: str, folder: Path) -> Path:
    try:
        archive = subprocess.run(["git", "archive", "--format=zip", commit], cwd=CHECKOUT, capture_output=True)
    except FileNotFoundError:
        raise MissingReleaseError(f"Release {commit} is read from git history. Install git.") from None
    if archive.returncode:
        raise MissingReleaseError(
            f"Release {commit} is not in this clone's history ({archive.stderr.decode().strip()}). "
            "Use a full clone, or run `git fetch --unshallow`."
        )
    with zipfile.ZipFile(io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return folder


def unpack_or_skip(commit: str, folder: Path) -> Path:
    """In CI it fails instead, since a skip would go unnoticed there."""
    try:
        return unpack(commit, folder)
    except MissingReleaseError as error:
        reason = str(error)
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
