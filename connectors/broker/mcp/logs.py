"""A server's log messages during a call, for a client that has asked for them."""

from datetime import timedelta

from mcp_types import LOG_LEVEL_META_KEY

from connectors.broker.mcp.request import McpRequest
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import Json

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_KEPT_FOR = timedelta(days=7)


async def set_level(visit: McpRequest) -> Json:
    """The older revisions say it once, so it is left where every process finds it."""
    await in_db_thread(mailbox.overwrite, visit.run, _key(visit), visit.params["level"], _KEPT_FOR)
    return {}


class Log:
    """Of one call. An older client's level is looked up only once the server has said something."""

    def __init__(self, visit: McpRequest, connector_name: str) -> None:
        self._visit, self._connector_name = visit, connector_name
        self._is_known = visit.client.is_modern
        self.level = visit.params["_meta"].get(LOG_LEVEL_META_KEY) if self._is_known else None

    async def pass_on(self, entry: Json) -> None:
        if not self._is_known:
            self.level, self._is_known = await in_db_thread(mailbox.read, self._visit.run, _key(self._visit)), True
        if self.level in _LEVELS and entry.get("level") in _LEVELS[_LEVELS.index(self.level) :]:
            logger = entry.get("logger")
            source = f"{self._connector_name}: {logger}" if isinstance(logger, str) else self._connector_name
            params = {"level": entry["level"], "logger": source, "data": entry.get("data")}
            self._visit.reply.emit({"method": "notifications/message", "params": params})


def _key(visit: McpRequest) -> str:
    return mailbox.key(visit.run, "log level", visit.run.conversation_id, visit.client.session)
