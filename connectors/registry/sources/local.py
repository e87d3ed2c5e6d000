"""A local server. Its address is its name in the operator's file, which alone says what is run."""

from pathlib import Path

from django.conf import settings

from audit.text import printable
from connectors.registry.models import Connection, Connector, KeyFormat
from connectors.registry.sources.base import SourceKind
from connectors.registry.validators import trimmed
from connectors.upstream.errors import AddressRefused
from connectors.upstream.local.config_file import declarations_in
from connectors.upstream.local.declarations import Declarations, Server
from connectors.upstream.local.folders import PrivatePaths
from connectors.upstream.local.source import LocalConfiguration
from connectors.upstream.source import EgressPolicy
from people.errors import Invalid
from people.models import Organisation
from people.scope import current_tenant


def declared() -> Declarations:
    return declarations_in(settings.LOCAL_SERVERS_FILE)


def private_paths() -> PrivatePaths:
    database = settings.DATABASES["default"]
    files = [settings.MASTER_KEYS.file, settings.LOCAL_SERVERS_FILE, settings.DATA_DIR / "jobs"]
    if "sqlite" in str(database["ENGINE"]):
        files += [Path(f"{database['NAME']}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]
    return PrivatePaths(settings.DATA_DIR, tuple(filter(None, files)))


def server_behind(connection: Connection) -> Server | None:
    """In the active organisation. None once the operator has taken it away."""
    return declared().servers.get((Organisation.objects.get(pk=current_tenant()).slug, connection.address))


def key_format_of(server: Server) -> str:
    return KeyFormat.RAW.value if server.key_env else KeyFormat.NONE.value


class LocalKind(SourceKind):
    name = "stdio"

    def clean_address(self, text: str) -> str:
        if name := printable(trimmed(text).lower(), 81):
            return name
        raise AddressRefused("Give the name of one of the local servers that the operator has declared.")

    def check_address(self, address: str, policy: EgressPolicy) -> None:
        declared().find(policy.organisation, address)

    def check(self, connector: Connector) -> None:
        connection = connector.connection
        if connector.extra_headers:
            raise Invalid.field("extra_headers", "A local server takes no headers. The operator sets its environment.")
        server = server_behind(connection)
        if server is None:
            return
        if connection._state.adding and connection.key_format == KeyFormat.BEARER:  # The default: nobody chose it.
            connection.key_format = key_format_of(server)
        if connection.key_format != key_format_of(server):
            takes = f"its key as it is, in {server.key_env}" if server.key_env else "no key"
            raise Invalid.field("key_format", f"{server.name} takes {takes}: the format is {key_format_of(server)}.")
        if connection.header.lower() != "authorization":
            raise Invalid.field("header", "The operator names the variable that carries a local server's key.")
        if connector.acting_for and not server.acting_for_env:
            message = f"{server.name} cannot be told who is asking until the operator gives it `acting_for_env`."
            raise Invalid.field("acting_for", message)

    def configuration(self, connector: Connector, policy: EgressPolicy) -> LocalConfiguration:
        return LocalConfiguration(
            settings.LOCAL_SERVERS_FILE, settings.LOCAL_IDLE_SECONDS, settings.MAX_LOCAL_PROCESSES, private_paths()
        )
