"""The cookies of one MCP session. A balancer uses one to keep the session on the node that holds it."""

import httpx

from connectors.upstream.credentials import Headers

_MOST = 20
_LONGEST = 4096


class SessionCookies:
    def __init__(self) -> None:
        self._cookies = httpx.Cookies()

    def keep(self, url: str, answered: Headers) -> None:
        given = [(name, value) for name, value in answered if name == b"set-cookie" and _can_go_back(value)]
        if not given:
            return
        self._cookies.extract_cookies(httpx.Response(200, headers=given[:_MOST], request=httpx.Request("GET", url)))
        for cookie in list(self._cookies.jar)[_MOST:]:
            self._cookies.jar.clear(cookie.domain, cookie.path, cookie.name)

    def added_to(self, url: str, headers: Headers) -> Headers:
        """A request has one Cookie header. The connector's own cookies, which may be its key, cannot be replaced."""
        if not self._cookies:
            return headers
        request = httpx.Request("GET", url, cookies=self._cookies)
        own = [pair.strip() for name, value in headers if name.lower() == b"cookie" for pair in value.split(b";")]
        taken = {b"", *(pair.partition(b"=")[0] for pair in own)}
        kept = request.headers.get("Cookie", "").encode().split(b"; ")
        if not (added := [pair for pair in kept if pair.partition(b"=")[0] not in taken]):
            return headers
        others = [(name, value) for name, value in headers if name.lower() != b"cookie"]
        return [*others, (b"Cookie", b"; ".join(own + added))]


def _can_go_back(value: bytes) -> bool:
    return len(value) <= _LONGEST and value.isascii() and value.decode().isprintable()
