"""Lists the documents in a folder, and what in it is no part of a team's writing."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from adapters.slack import export_file
from memory.formats import names
from memory.formats.names import Format

HIDDEN = "hidden"
NOT_WRITTEN = "installed or generated"
SECRETS = "may hold secrets"
LINK = "a link"
OTHER_TYPE = "of a type that is not read"
EXPORT = "an export, which holds private channels and is imported by itself"

# Coding agents keep their instructions in these. Of such a folder, only the Markdown is read.
_AGENTS_FILES = {".cursorrules", ".windsurfrules", ".clinerules"}
_AGENTS_FOLDERS = {
    *(".agents", ".amazonq", ".claude", ".clinerules", ".codex", ".continue", ".cursor", ".gemini", ".github"),
    *(".junie", ".kiro", ".roo", ".windsurf"),
}
_INSTALLED_FOLDERS = {"node_modules", "bower_components", "site-packages", "__pycache__", "__MACOSX"}
# A virtual environment, a conda environment, a cache and a database, whatever their folders are called.
_INSTALLED_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "PG_VERSION"}
_GENERATED = re.compile(r"(?:[.-]lock\.(?:json|yaml)|\.min\.(?:js|css))$|^~\$", re.IGNORECASE)
_SECRET = re.compile(
    r"""^\.env | \.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate)(?:\.json)?$
      | ^id_(?:rsa|dsa|ecdsa|ed25519) | ^\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)$
      | ^(?:credentials|kubeconfig)$
      | (?:^|[._-]) (?:secrets?|credentials?|passwords?|service[_-]?account|(?:api|private)[_-]?keys?)
        (?:[._-].{0,100})? \.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv)$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    # Each with why. A folder stands for all that is in it.
    skipped: dict[Path, str] = field(default_factory=dict)
    # If there is any, files may be missing from the list.
    faults: list[str] = field(default_factory=list)


def may_hold_secrets(name: str) -> bool:
    return _SECRET.search(name) is not None


def list_folder(root: Path) -> Listing:
    listing = Listing()
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(folder) as found:
                entries = list(found)
            if folder != root and (why := _why_not_within(folder, {entry.name for entry in entries})):
                listing.skipped[folder] = why
                continue
            is_agents = not _AGENTS_FOLDERS.isdisjoint(folder.relative_to(root).parts)
            for entry in entries:
                if why := _why_not(entry, is_agents=is_agents):
                    listing.skipped[Path(entry.path)] = why
                else:
                    (waiting if entry.is_dir() else listing.files).append(Path(entry.path))
        except OSError as error:
            listing.faults.append(f"Can't list {folder} ({error.strerror}), so nothing was removed.")
    listing.files.sort()
    return listing


def _why_not_within(folder: Path, inside: set[str]) -> str | None:
    # Claude Code keeps whole checkouts there.
    if inside & _INSTALLED_MARKS or folder.parts[-2:] == (".claude", "worktrees"):
        return NOT_WRITTEN
    return EXPORT if export_file.is_unzipped(folder) else None


def _why_not(entry: os.DirEntry[str], *, is_agents: bool) -> str | None:
    name = entry.name
    # What a link leads to is either outside the folder, or listed under its own name.
    if entry.is_symlink():
        return LINK
    if entry.is_dir():
        if name in _INSTALLED_FOLDERS:
            return NOT_WRITTEN
        return HIDDEN if name.startswith(".") and name not in _AGENTS_FOLDERS else None
    if may_hold_secrets(name):
        return SECRETS
    # CLAUDE.local.md is one person's own.
    if (name.startswith(".") and name not in _AGENTS_FILES) or name.endswith(".local.md"):
        return HIDDEN
    if is_agents and names.format_of(name) is not Format.MARKDOWN:
        return HIDDEN
    if _GENERATED.search(name):
        return NOT_WRITTEN
    return None if entry.is_file() and names.is_readable(name) else OTHER_TYPE
