"""MCP over a local server's standard input and output: one message on each line."""

import asyncio
import logging
import signal
import time
from contextvars import Context, copy_context

from audit.text import printable
from connectors.upstream import payload
from connectors.upstream.background import Background
from connectors.upstream.errors import BadReply, Dropped, ReplyTooLarge, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.local.declarations import Server
from connectors.upstream.local.folders import PrivatePaths
from connectors.upstream.local.process import Process
from connectors.upstream.mask import redacting
from connectors.upstream.mcp import modern
from connectors.upstream.mcp.failures import quoted
from connectors.upstream.mcp.session import RpcRequest, Session, messages_in, progress_in
from connectors.upstream.source import Json

log = logging.getLogger(__name__)


class LocalSession(Session):
    def __init__(self, background: Background, server: Server) -> None:
        super().__init__(background)
        self.server = server
        self.starting = True
        self.last_heard = time.monotonic()
        self.gone = asyncio.Event()
        """Set once no process is left."""
        self._process: Process | None = None
        self._redacting = Context()
        """That of the latest call that redacts, since what the server writes to stderr may quote any call."""
        self._listener: asyncio.Task[None] | None = None
        self._waiting: dict[int, tuple[RpcRequest, asyncio.Future[Json | UpstreamError]]] = {}
        self._failure: UpstreamError = Dropped(f"Patchbay stopped the local server {server.name}.")

    @property
    def busy(self) -> bool:
        return self.alive and (self.starting or bool(self._waiting))

    async def start(self, client: Client, given: dict[str, str], private_paths: PrivatePaths) -> None:
        self._process = Process(self.server, given, private_paths, client.limits.reply_bytes)
        await self._process.connect()
        self._listener = self._background.start(self._listen(client, self._process))

    def close(self) -> None:
        if not self.alive:
            return
        self.alive = False
        for _, answer in self._waiting.values():
            if not answer.done():
                answer.set_result(self._failure)
        if self._listener:
            self._listener.cancel()
        if self._process:
            self._background.start(self._process.stop()).add_done_callback(lambda _: self.gone.set())
        else:
            self.gone.set()

    def unreadable(self, what_happened: str) -> UpstreamError:
        return BadReply(f"The local server broke the MCP protocol: {what_happened}")

    async def _listen(self, client: Client, process: Process) -> None:
        try:
            while line := await process.stdout.readline():
                self.last_heard = time.monotonic()
                await self._take_in(client, line)
                await asyncio.sleep(0)  # A flood of lines must not keep the loop from other calls.
            await process.wait()
            self._failure = self._redacting.run(self._stopped, client, process)
        except ValueError:
            self._failure = ReplyTooLarge.reply(client.limits.reply_bytes)
        except UpstreamError as error:
            self._failure = error
        finally:
            self.close()

    async def _take_in(self, client: Client, line: bytes) -> None:
        """Many servers print a banner or a log here too. What is not JSON is passed over."""
        for message in await messages_in(line, {id: request for id, (request, _) in self._waiting.items()}):
            if progress := progress_in(message):
                request, answer = self._waiting.get(progress[0], (None, None))
                if request and request.on_progress and answer and not answer.done():
                    request.on_progress(progress[1])
            elif "method" in message:
                await self.answer_server(client, message)
            elif "jsonrpc" in message and type(message.get("id")) is int and message["id"] in self._waiting:
                request, answer = self._waiting[message["id"]]
                request.bytes_received += len(line)
                if not answer.done():
                    answer.set_result(message)

    def _stopped(self, client: Client, process: Process) -> Dropped:
        server, status = self.server, process.status
        how = "closed its output" if status is None else f"stopped with status {status}"
        if status and status < 0:
            how = f"was stopped by a signal ({signal.strsignal(-status)})"
        lines = [line for line in client.mask.text(process.stderr.text()).splitlines() if line.strip()]
        told = printable(" | ".join(map(client.mask.sentence, lines[-20:])), 8192)
        log.warning("The local server %s/%s %s. Its stderr ended: %s", server.organisation, server.name, how, told)
        # A stack trace ends in frames or a version, and names the cause further up.
        cause = next((line for line in reversed(lines) if "error:" in line.lower()), lines[-1] if lines else "")
        return Dropped(f"The local server {server.name} {how}.{quoted(client.mask.sentence(cause))}")

    async def _exchange(self, client: Client, request: RpcRequest, request_id: int, body: bytes) -> Json:
        answer = asyncio.get_running_loop().create_future()
        self._waiting[request_id] = (request, answer)
        if redacting.get():
            self._redacting = copy_context()
        sent_at = time.monotonic()
        try:
            await self._deliver(client, body)
            request.mark_sent()
            outcome: Json | UpstreamError = await answer
        except asyncio.CancelledError:
            self._abandon(client, request_id, sent_at)
            raise
        finally:
            del self._waiting[request_id]
        if isinstance(outcome, UpstreamError):
            raise outcome
        return outcome

    def _abandon(self, client: Client, request_id: int, sent_at: float) -> None:
        silent = self.last_heard < sent_at < time.monotonic() - client.limits.idle_seconds / 2
        if silent and len(self._waiting) == 1:
            self.close()  # It may hang for good, and the next call deserves a process that answers.
        elif self._process and self.version == modern.VERSION:  # There is no response to close instead.
            notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}
            self._process.write(payload.encode(notice))

    async def _deliver(self, client: Client, body: bytes) -> None:
        process = self._process
        if self.alive and process and process.listens and process.unread_bytes <= client.limits.reply_bytes:
            process.write(body)
            return
        if self.alive and process:
            await process.wait()
            if self.alive:
                self._failure = self._stopped(client, process)
        self.close()
        raise self._failure
