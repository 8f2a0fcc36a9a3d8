"""Installs PostgreSQL and pgvector from conda-forge into the cache folder."""

import os
import shutil
from pathlib import Path

from rich.console import Console

from memory.database.locks import exclusive
from memory.errors import SetupError

# A data folder opens only with the major version that made it.
MAJOR_VERSION = "18"
_PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8"]


async def ensure_installed(cache: Path) -> Path:
    """Returns the folder that holds the programs."""
    prefix = cache / f"postgresql-{MAJOR_VERSION}"
    finished = prefix / ".installed"
    if not finished.exists():
        # The unprivileged user must be able to run what root installs.
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            async with exclusive(cache / "install.lock"):
                if not finished.exists():
                    await _install(prefix, cache)
                    finished.touch()
        except OSError as error:
            raise SetupError(f"Can't install into {cache} ({error}). Set TEAMLORE_CACHE to another folder.") from error
        finally:
            os.umask(umask)
    return prefix / "bin"


async def _install(prefix: Path, cache: Path) -> None:
    # A large library that only the first start needs.
    import rattler

    console = Console(stderr=True)
    console.print(f"Installing PostgreSQL {MAJOR_VERSION} and pgvector from conda-forge (about 45 MB, once)…")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        records = await rattler.solve(
            ["conda-forge"],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=console.is_terminal)
    except Exception as error:  # rattler's errors share no base class
        raise SetupError(
            f"Could not install PostgreSQL from conda-forge ({error}). "
            "Check the network and try again, or set DATABASE_URL to a PostgreSQL of your own."
        ) from error
