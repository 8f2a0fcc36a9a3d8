"""The built-in PostgreSQL. Commands share one server, and the last one out stops it."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from memory.database import programs
from memory.database.locks import exclusive, open_lock, try_exclusive
from memory.errors import SetupError
from memory.settings import IS_POSIX

if IS_POSIX:
    import fcntl
    import pwd

_SOCKET = ".s.PGSQL.5432"
_LONGEST_SOCKET_PATH = 100
_START_SECONDS = 120
_OPTIONS = {
    "listen_addresses": "",
    # Relative to the data folder, which only its owner can enter.
    "unix_socket_directories": ".",
    "shared_buffers": "256MB",
    "maintenance_work_mem": "256MB",
    "max_connections": "200",
    "random_page_cost": "1.1",
    # An error's details can quote what people wrote.
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class EmbeddedServer:
    def __init__(self, home: Path, cache: Path) -> None:
        self._home = home
        self._cache = cache
        self._data = home / "postgres"
        self._socket_folder = self._data
        self._cleanup = ExitStack()
        self._membership: IO[str] | None = None

    def dsn(self, database: str = "postgres") -> str:
        return f"postgresql://teamlore@/{database}?port=5432&host={quote(str(self._socket_folder), safe='')}"

    async def __aenter__(self) -> "EmbeddedServer":
        try:
            try:
                self._join()
            except OSError as error:
                raise SetupError(
                    f"Can't use {self._home} ({error}). Set TEAMLORE_HOME to a folder of yours."
                ) from error
            await self.ensure_running()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def _join(self) -> None:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._membership = self._cleanup.enter_context(open_lock(self._home / "users.lock"))
        if len(os.fsencode(self._data / _SOCKET)) > _LONGEST_SOCKET_PATH:
            short = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="teamlore-", dir="/tmp"))
            self._socket_folder = Path(short, "s")
            self._socket_folder.symlink_to(self._data)

    async def __aexit__(self, *_: object) -> None:
        assert self._membership is not None
        with self._cleanup, suppress(FileNotFoundError):
            async with exclusive(self._home / "start.lock"):
                fcntl.flock(self._membership, fcntl.LOCK_UN)
                if try_exclusive(self._membership):
                    await self._stop()
                    fcntl.flock(self._membership, fcntl.LOCK_UN)

    async def ensure_running(self) -> None:
        """Starts the server if it isn't up: on first use, after the last command left, or after a crash."""
        assert self._membership is not None
        async with exclusive(self._home / "start.lock"):
            fcntl.flock(self._membership, fcntl.LOCK_SH)
            if not self._listening():
                folder = await programs.ensure_installed(self._cache)
                if not self._data.exists():
                    await asyncio.to_thread(self._create, folder)
                await asyncio.to_thread(self._launch, folder)
            await self._wait_until_ready()

    def _listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket_folder / _SOCKET)) == 0

    def _pid_file(self) -> list[str]:
        try:
            return (self._data / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return []

    async def _wait_until_ready(self) -> None:
        for _ in range(_START_SECONDS * 50):
            if [line.strip() for line in self._pid_file()[7:8]] == ["ready"]:
                return
            await asyncio.sleep(0.02)
        raise SetupError(f"The built-in PostgreSQL did not become ready. See {self._home / 'postgres.log'}.")

    def _create(self, folder: Path) -> None:
        # Made under another name, so that an interrupted first start leaves nothing half done.
        draft = self._home / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        options = ["--username=teamlore", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        self._run(folder / "initdb", draft, *options, "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
        draft.rename(self._data)

    def _launch(self, folder: Path) -> None:
        self._clear_stale_pid()
        options = " ".join(f"-c {name}='{value}'" for name, value in _OPTIONS.items())
        self._run(folder / "pg_ctl", self._data, "start", "--silent", f"--timeout={_START_SECONDS}", "-o", options)

    def _clear_stale_pid(self) -> None:
        """After a reboot the recorded pid may be another program's, which PostgreSQL would take for itself."""
        lines = self._pid_file()
        with suppress(ValueError, IndexError, OSError):
            if sys.platform != "linux":
                os.kill(int(lines[0]), 0)
                return
            if Path(f"/proc/{int(lines[0])}/cwd").samefile(self._data):
                return
        for name in ("postmaster.pid", f"{_SOCKET}.lock"):
            (self._data / name).unlink(missing_ok=True)

    def _run(self, program: Path, data: Path, *arguments: str) -> None:
        identity = _unprivileged(data)
        # The folder is entered before privileges are dropped, so it may lie under one closed to that user.
        location = "/proc/self/cwd" if identity and sys.platform == "linux" else str(data)
        log = self._home / "postgres.log"
        try:
            with log.open("ab") as output:
                status = subprocess.call(
                    [program, "-D", location, *arguments],
                    cwd=data,
                    env={"PATH": os.defpath, "LC_ALL": "C"},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    **identity,
                )
        except OSError as error:
            raise SetupError(
                f"Can't run {program} ({error.strerror}). "
                "Set TEAMLORE_CACHE to an empty folder that every user can reach, such as /var/cache/teamlore."
            ) from error
        if status != 0:
            last = " ".join(log.read_text(errors="replace").splitlines()[-4:])
            raise SetupError(f"The built-in PostgreSQL did not start: {last} The whole log is in {log}.")

    async def _stop(self) -> None:
        if not self._listening():
            return
        os.kill(int(self._pid_file()[0]), signal.SIGINT)
        for _ in range(_START_SECONDS * 50):
            if not self._pid_file():
                return
            await asyncio.sleep(0.02)


def _unprivileged(data: Path) -> dict[str, Any]:
    """PostgreSQL won't run as root. Root gives it the folder's owner, a `teamlore` user, or `nobody`."""
    if os.geteuid() != 0:
        return {}
    if data.stat().st_uid == 0:
        try:
            user = pwd.getpwnam("teamlore")
        except KeyError:
            user = pwd.getpwnam("nobody")
        for path in (data, *data.rglob("*")):
            os.lchown(path, user.pw_uid, user.pw_gid)
    data.chmod(0o700)
    return {"user": data.stat().st_uid, "group": data.stat().st_gid, "extra_groups": []}
