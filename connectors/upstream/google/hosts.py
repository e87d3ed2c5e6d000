"""Where requests go. A person's token travels to Google's API hosts and nowhere else."""

import re

from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import known_ip, split_address
from connectors.upstream.source import Endpoint

ADDRESS = "https://www.googleapis.com"
ISSUER = "https://accounts.google.com"
AUTHORIZE_URL = "https://accounts.google.com/o/oauth2/v2/auth"
TOKEN_URL = "https://oauth2.googleapis.com/token"
REVOKE_URL = "https://oauth2.googleapis.com/revoke"

# One label only: deeper names, such as a bucket's, belong to Google's customers.
API_URL = re.compile(r"https://[a-z0-9-]+\.googleapis\.com/[!-~]*")


def locate(endpoint: Endpoint, url: str) -> str:
    """The URL itself. In development mode a loopback address stands in for Google, and the host leads the path."""
    if not (url == AUTHORIZE_URL or API_URL.fullmatch(url)):
        raise AddressRefused("That is not the address of one of Google's APIs.")
    if endpoint.address == ADDRESS:
        return url
    ip = known_ip(split_address(endpoint.address)[0].host)
    if not (endpoint.egress.allow_loopback and ip and ip.is_loopback):
        raise AddressRefused(f"The address of a Google connector is always {ADDRESS}.")
    return f"{endpoint.address.rstrip('/')}/{url.removeprefix('https://')}"
