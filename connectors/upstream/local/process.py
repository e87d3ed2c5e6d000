"""One running server with its pipes. Nothing that it starts outlives Patchbay."""

import asyncio
import os
import shutil
import signal
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, cast

from connectors.upstream.errors import Unreachable
from connectors.upstream.local import landlock
from connectors.upstream.local.declarations import Server
from connectors.upstream.local.folders import PrivatePaths, folders_of

STDERR_BYTES = 8192

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_GRACE_SECONDS = 0.8
# It leads the server's process group, and reads a pipe that only Patchbay holds. However Patchbay ends, the
# kernel closes that pipe.
_WARDEN = 'trap "" HUP TERM; read -r _; kill -s TERM 0; sleep 1; rm -rf -- "$1"; kill -s KILL 0'


def find_program(server: Server) -> str | None:
    found = shutil.which(server.command, path=dict(server.env).get("PATH"))
    return found and str(Path(found).absolute())


def search_path(server: Server, program: str) -> str:
    """The program's own folder comes first, since `npx` and its like look there for their interpreter."""
    return dict(server.env).get("PATH", f"{Path(program).parent}:{_SYSTEM_PATH}")


def can_start(server: Server) -> bool:
    """Whether this kernel can confine it as far as the operator asks."""
    return landlock.version() >= {"fully": landlock.WHOLE_FROM, "partly": 1, "no": 0}[server.confine]


class _Tail(asyncio.Protocol):
    """Keeps the last lines whole, since half a key could not be masked."""

    def __init__(self) -> None:
        self._kept = b""
        self._cut = False

    def data_received(self, data: bytes) -> None:
        self._cut |= len(self._kept) + len(data) > STDERR_BYTES
        self._kept = (self._kept + data)[-STDERR_BYTES:]

    def text(self) -> str:
        return (self._kept.partition(b"\n")[2] if self._cut else self._kept).decode(errors="replace")


def _handed_over(pipe: IO[bytes] | None) -> IO[bytes]:
    """For the event loop to own. uvloop closes a descriptor and then its file, by when the number may be another's."""
    with cast("IO[bytes]", pipe) as ours:
        closes_only_the_file = isinstance(asyncio.get_running_loop(), asyncio.BaseEventLoop)
        return FileIO(os.dup(ours.fileno()), "w" if ours.writable() else "r", closefd=closes_only_the_file)


class Process:
    def __init__(
        self, server: Server, given: Mapping[str, str], private_paths: PrivatePaths, longest_line: int
    ) -> None:
        """`given` is added to the declared environment. Call `connect` next, and `stop` in any case."""
        program = find_program(server)
        if program is None:
            raise Unreachable(f"The program of the local server {server.name} is not installed. Tell the operator.")
        if not can_start(server):
            raise Unreachable(f"The local server {server.name} cannot be confined on this machine. Tell the operator.")
        self.stdout = asyncio.StreamReader(longest_line)
        self.stderr = _Tail()
        self._transports: list[asyncio.BaseTransport] = []
        self._stdin: asyncio.WriteTransport | None = None
        try:
            with ExitStack() as undo:
                private_paths.homes.mkdir(mode=0o700, exist_ok=True)
                self._home = tempfile.mkdtemp(prefix="", dir=private_paths.homes)
                undo.callback(shutil.rmtree, self._home)
                self._warden = _start(["/bin/sh", "-c", _WARDEN, "patchbay-warden", self._home], {}, "/", 0, DEVNULL)
                undo.enter_context(self._warden)
                undo.callback(self._warden.kill)
                basics = {"PATH": search_path(server, program), "HOME": self._home, "TMPDIR": self._home}
                environment = {**basics, **dict(server.env), **given}
                command = [program, *server.args]
                if server.confine != "no":
                    folders = folders_of(server, Path(program), basics["PATH"], private_paths)
                    writes = [*folders.writes, Path(self._home)]
                    command, environment = landlock.confined(command, environment, folders.reads, writes)
                self._child = _start(command, environment, server.cwd or self._home, self._warden.pid, PIPE)
                undo.pop_all()
        except OSError as error:
            message = f"The local server {server.name} could not be started: {error.strerror}. Tell the operator."
            raise Unreachable(message) from None

    async def connect(self) -> None:
        loop, child = asyncio.get_running_loop(), self._child
        for pipe, protocol in ((child.stdout, asyncio.StreamReaderProtocol(self.stdout)), (child.stderr, self.stderr)):
            transport, _ = await loop.connect_read_pipe(lambda it=protocol: it, _handed_over(pipe))  # type: ignore[misc]
            self._transports.append(transport)
        self._stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, _handed_over(child.stdin))

    @property
    def status(self) -> int | None:
        """None while it runs. A signal is negative."""
        return self._child.poll()

    @property
    def listens(self) -> bool:
        return self.status is None and self._stdin is not None and not self._stdin.is_closing()

    @property
    def unread_bytes(self) -> int:
        return self._stdin.get_write_buffer_size() if self._stdin else 0

    def write(self, line: bytes) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(line + b"\n")

    async def wait(self) -> None:
        """For a moment at most. Polled, because asyncio's subprocesses cannot join a process group under uvloop."""
        for _ in range(int(_GRACE_SECONDS / 0.01)):
            if self.status is not None:
                return
            await asyncio.sleep(0.01)

    async def stop(self) -> None:
        """As MCP asks: the end of its input, then SIGTERM, then SIGKILL."""
        try:
            if self._stdin and not self._stdin.is_closing():
                self._stdin.abort()
            await self.wait()
            self._signal(signal.SIGTERM)
            await self.wait()
        finally:
            self._signal(signal.SIGKILL)
            for transport in self._transports:
                transport.close()
            await asyncio.shield(asyncio.to_thread(self._clear_up))

    def _signal(self, number: int) -> None:
        # The warden has not been waited for, so the group's id cannot have passed to another.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._warden.pid, number)

    def _clear_up(self) -> None:
        with self._warden:
            self._child.kill()  # It may have left the group.
            self._child.wait()
        shutil.rmtree(self._home, ignore_errors=True)


def _start(command: list[str], environment: dict[str, str], folder: str, group: int, output: int) -> Popen[bytes]:
    return Popen(  # noqa: S603 - only the operator's file names a command
        command,
        env={"PATH": _SYSTEM_PATH, **environment},
        cwd=folder,
        process_group=group,
        bufsize=0,
        stdin=PIPE,
        stdout=output,
        stderr=output,
    )
