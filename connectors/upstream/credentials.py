"""Writes a caller's key into a request, in the format that the endpoint asks for."""

from base64 import b64decode, b64encode
from urllib.parse import quote, unquote_plus

from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.headers import check_header
from connectors.upstream.mask import Mask
from connectors.upstream.secret_parts import MARK, secrets_in_address, secrets_in_header, secrets_in_pair
from connectors.upstream.source import Caller, Endpoint

Headers = list[tuple[bytes, bytes]]


class Credentials:
    def __init__(self, endpoint: Endpoint, caller: Caller) -> None:
        key = caller.key.reveal().strip() if caller.key and endpoint.key_format != "none" else ""
        if not key.isprintable():
            raise UpstreamError("The key holds a line break or another invisible character. Enter it again.")
        self.has_key = bool(key)
        self._parameter = (endpoint.header, key) if key and endpoint.key_format == "query" else None
        if MARK.search(endpoint.address):
            raise UpstreamError("Patchbay does not hold the hidden part of the address. Enter the whole address again.")
        extra = [(name, _header_value(endpoint, name, value)) for name, value in endpoint.extra_headers]
        secrets = secrets_in_address(endpoint.address, whole=endpoint.secret_address)
        secrets += [(name, part) for name, value in extra for part in secrets_in_header(value)]
        secrets += [(endpoint.header, key), (endpoint.key_prefix.strip(" =:"), key)]
        if key and endpoint.key_format == "basic":
            user, _, password = _user_and_password(key).partition(":")
            key = b64encode(f"{user}:{password}".encode()).decode()
            secrets += [("password", part) for part in secrets_in_pair(user, password)]
        self.mask = Mask([key], secrets)

        # Later entries win, so a fixed header can stand in for neither the person nor the key.
        wanted = [("User-Agent", "Patchbay"), *extra]
        if caller.acting_for:
            wanted.append(caller.acting_for)
        if key and not self._parameter:
            wanted.append((endpoint.header, _prefix(endpoint) + key))
        for name, value in wanted:
            check_header(name, value)
        unique = {name.lower(): (name.encode(), value.strip().encode()) for name, value in wanted}
        self.headers: Headers = list(unique.values())

    def sign(self, target: str) -> str:
        """The path and query to send: with the key, when it travels as a query parameter."""
        if self._parameter is None:
            return target
        name, key = self._parameter
        target = self.unsign(target)
        return f"{target}{'&' if '?' in target else '?'}{quote(name, safe='')}={quote(key, safe='')}"

    def unsign(self, target: str) -> str:
        if self._parameter is None:
            return target
        path, _, query = target.partition("?")
        kept = [pair for pair in query.split("&") if pair and unquote_plus(pair.split("=")[0]) != self._parameter[0]]
        return f"{path}?{'&'.join(kept)}" if kept else path


def _header_value(endpoint: Endpoint, name: str, value: str) -> str:
    if value in endpoint.header_values:
        return endpoint.header_values[value].reveal()
    if MARK.fullmatch(value):
        raise UpstreamError(f"The extra header {name} has no value for this address. Enter it again, or remove it.")
    return value


def _prefix(endpoint: Endpoint) -> str:
    if endpoint.key_format == "prefix":
        # "Token" is a scheme and takes a space; "Token token=" runs straight into the key.
        return f"{endpoint.key_prefix} " if endpoint.key_prefix[-1:].isalnum() else endpoint.key_prefix
    try:
        return {"bearer": "Bearer ", "oauth": "Bearer ", "basic": "Basic ", "raw": ""}[endpoint.key_format]
    except KeyError:
        raise UpstreamError(f"Patchbay cannot send a key in the format {endpoint.key_format!r}.") from None


def _user_and_password(key: str) -> str:
    """Vendors hand out Basic keys as `user:password`, as that pair already encoded, or as a lone user name."""
    try:
        decoded = b64decode(key, validate=True).decode()
    except ValueError:
        return key
    return decoded if ":" in decoded and decoded.isprintable() else key
