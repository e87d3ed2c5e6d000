"""The larger limit for an OpenAPI document is only for someone who is known."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from tests.connectors.upstream.openapi.test_connectors import shop

ROUTES = ["POST /api/connectors", "PATCH /api/connectors/shop", "POST /connectors/new", "POST /connectors/a/document"]


@pytest.fixture(autouse=True)
def small_limits(settings):
    settings.MAX_BODY_BYTES, settings.MAX_DOCUMENT_BYTES = 4000, 10_000


@pytest.mark.parametrize("route", ROUTES)
def test_a_stranger_is_refused_before_the_rest_is_read(patchbay, route):
    for credential in ("X-None: 1", "Authorization: Bearer pbp_unknown", f"Cookie: sessionid={'a' * 32}"):
        for start in ("Content-Length: 9000\r\n\r\n", f"Transfer-Encoding: chunked\r\n\r\n1388\r\n{' ' * 5000}\r\n"):
            with socket.create_connection(("127.0.0.1", urlsplit(patchbay).port), timeout=30) as caller:
                caller.sendall(f"{route} HTTP/1.1\r\nHost: localhost\r\n{credential}\r\n{start}".encode())
                assert caller.recv(12) == b"HTTP/1.1 401"


def test_a_session_has_the_room_on_pages_and_the_api(acme):
    ada, text = acme.session(acme.ada), json.dumps(shop()).ljust(9000)
    given = {"name": "Shop", "kind": "openapi", "address": "http://127.0.0.1:1", "document": text}
    assert ada.post("/api/connectors", json=given).status_code == 201
    assert ada.post("/connectors/shop/document", files={"document": ("shop.json", text)}).status_code < 400
    assert ada.post("/connectors/shop/document", files={"document": ("shop.json", text * 2)}).status_code == 413
