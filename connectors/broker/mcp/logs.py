"""A server's log messages during a call, for a client that has asked for them."""

from datetime import timedelta

from mcp_types import LOG_LEVEL_META_KEY

from connectors.broker.mcp.request import McpRequest
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import Json

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_KEPT_FOR = timedelta(days=7)


async def set_level(request: McpRequest) -> Json:
    """The older revisions say it once, so it is left where every process finds it."""
    await in_db_thread(mailbox.overwrite, request.run, _key(request), request.params["level"], _KEPT_FOR)
    return {}


class Log:
    """Of one call. An older client's level is looked up only once the server has said something."""

    def __init__(self, request: McpRequest, connector_name: str) -> None:
        self._request, self._connector_name = request, connector_name
        self._is_known = request.client.is_modern
        self.level = request.params["_meta"].get(LOG_LEVEL_META_KEY) if self._is_known else None

    async def pass_on(self, entry: Json) -> None:
        if not self._is_known:
            self.level, self._is_known = await in_db_thread(mailbox.read, self._request.run, _key(self._request)), True
        if self.level in _LEVELS and entry.get("level") in _LEVELS[_LEVELS.index(self.level) :]:
            logger = entry.get("logger")
            source = f"{self._connector_name}: {logger}" if isinstance(logger, str) else self._connector_name
            params = {"level": entry["level"], "logger": source, "data": entry.get("data")}
            self._request.reply.emit({"method": "notifications/message", "params": params})


def _key(request: McpRequest) -> str:
    return mailbox.key(request.run, "log level", request.run.conversation_id, request.client.session)
