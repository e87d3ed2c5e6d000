"""What the registry asks about a kind of source. The defaults describe one at a web address."""

from collections.abc import Mapping
from typing import Any, ClassVar

from connectors.registry.models import Connector
from connectors.registry.targets import Targets
from connectors.upstream.http.address import check_address, normalise_address
from connectors.upstream.source import EgressPolicy, Endpoint, Json
from people.principal import Principal


class SourceKind:
    name: ClassVar[str]
    defaults: ClassVar[Mapping[str, Any]] = {}
    """What a new connector of this kind starts with, where that is not the usual."""
    text_cap: ClassVar[int | None] = None
    """Where text results are cut, unless the connector sets its own cap."""
    open_to_managers: ClassVar[bool] = False
    """Whether a manager may choose it for a new connector."""
    targets: ClassVar[Targets | None] = None
    """Set where a call's arguments choose its accounts or its method."""

    def clean_address(self, text: str) -> str:
        """The one spelling of an address. Raises `AddressRefused`."""
        return normalise_address(text)

    def check_address(self, address: str, policy: EgressPolicy) -> None:
        """Raises `AddressRefused` unless the policy's organisation may use the address."""
        check_address(address, policy)

    def check(self, connector: Connector) -> None:
        """Raises `Invalid` for settings that this kind cannot work with. The connector may not be saved yet."""

    def configuration(self, connector: Connector, policy: EgressPolicy) -> Any:
        """What goes into `Endpoint.configuration`. The gate caches it until a table that this reads changes."""
        return None

    def listing_configuration(self, connector: Connector, policy: EgressPolicy) -> Any:
        """The same for a listing, which may need more than a call does."""
        return self.configuration(connector, policy)

    def follow_settings(self, connector: Connector, changed: dict[str, Any], *, by: Principal) -> None:
        """A step of the change that saved these settings."""

    def why_unsendable(self, endpoint: Endpoint, route: Json, arguments: Json) -> str:
        """Why arguments that fit a tool's schema make no request. Pure, since the gate asks it."""
        return ""

    def is_as_last_listed(self, connector: Connector, findings: Any) -> bool:
        """Whether the tools are made from the very text that the stored ones were, so any change is Patchbay's own."""
        return False

    def why_gone(self, connector: Connector, names: list[str]) -> dict[str, str]:
        """A sentence for each of these tools that went for another cause than its server's dropping it."""
        return {}

    def follow_listing(self, connector: Connector, findings: Any, *, by: Principal) -> None:
        """A step of the change that applied a listing, with its `Listing.findings`."""
