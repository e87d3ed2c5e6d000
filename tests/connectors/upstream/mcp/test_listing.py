import pytest

from connectors.upstream.errors import AccessDenied, ReplyTooLarge, TimedOut, Unreachable
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes.mcp import DROP, HANG, Status, tool
from tests.fakes.server import free_port, wait_until

FIVE = [tool(f"tool{number}") for number in range(5)]


@pytest.mark.parametrize("reply", ["json", "sse"])
@pytest.mark.parametrize("era", ERAS)
def test_every_page_is_read_in_a_session_of_its_own(start_fake, era, reply):
    fake = start_fake(FIVE, era=era, reply=reply, page_size=2)
    listing = Wire(fake.url).list()
    assert (listing.tools, listing.server_name) == (FIVE, "fake")
    wait_until(lambda: not fake.sessions)


@pytest.mark.parametrize(("fault", "words"), [(Status(500), "500"), (DROP, "closed"), (Status(200, "<p>"), "protocol")])
def test_a_broken_page_fails_the_whole_listing(start_fake, fault, words):
    fake = start_fake(FIVE, page_size=2)
    fake.fail("tools/list", fault, after=1, times=None)
    assert words in Wire(fake.url).listing_failure().message
    wait_until(lambda: not fake.sessions)


def test_entries_pass_unchecked(start_fake):
    rich = tool("rich", title="Rich", outputSchema={"$ref": "#"}, description="a | b; <i>**c**</i>")
    entries = [rich, {"name": 7}, None, "text"]
    assert Wire(start_fake(entries).url).list().tools == entries


def test_an_entry_that_cannot_be_carried_is_left_out_alone(start_fake):
    deep = {}
    for _ in range(100):
        deep = {"items": deep}
    marked = {"properties": {"a": {"type": "string", "x-mcp-header": "not a token"}}}
    fake = start_fake([tool("deep", inputSchema=deep), tool("marked", inputSchema=marked), tool("ok")], era="modern")
    listing = Wire(fake.url).list()
    assert listing.tools == [tool("ok")]
    assert [name for name, _ in listing.left_out] == ["deep", "marked"]


def test_an_older_server_ends_its_list_with_an_empty_cursor(fake):
    fake.fail("tools/list", Status(200, {"id": 2, "result": {"tools": [tool("only")], "nextCursor": ""}}))
    assert Wire(fake.url).list().tools == [tool("only")]


def test_a_tool_for_the_servers_own_app_is_left_out(start_fake):
    seen_by = {"app": ["app"], "both": ["app", "model"], "unsaid": None}
    fake = start_fake([tool(name, _meta={"ui": {"visibility": callers}}) for name, callers in seen_by.items()])
    listing = Wire(fake.url).list()
    assert [each["name"] for each in listing.tools] == ["both", "unsaid"]
    assert [name for name, _ in listing.left_out] == ["app"]


def test_an_empty_cursor_is_followed_and_a_repeated_one_is_not(start_fake):
    fake = start_fake(era="modern")
    for request_id in (2, 3):  # The handshake takes the first.
        fake.fail("tools/list", Status(200, {"id": request_id, "result": {"tools": [], "nextCursor": ""}}))
    assert "repeats" in Wire(fake.url).listing_failure().message
    assert [request.params.get("cursor") for request in fake.seen("tools/list")] == [None, ""]


@pytest.mark.parametrize(("limit", "named"), [({"listing_pages": 2}, "2 pages"), ({"listing_tools": 4}, "4 tools")])
def test_listing_limits(start_fake, limit, named):
    fake = start_fake(FIVE, page_size=2)
    error = Wire(fake.url).within(**limit).listing_failure()
    assert isinstance(error, ReplyTooLarge)
    assert named in error.message
    assert Wire(fake.url).within(listing_pages=3, listing_tools=5).list().tools == FIVE


def test_a_silent_server_times_out(fake):
    fake.fail("*", HANG)
    assert isinstance(Wire(fake.url).within(listing_seconds=0.1).listing_failure(), TimedOut)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Status(200, "<html>Welcome</html>", {"content-type": "text/html"}), "not an MCP server"),
        (Status(200, {"status": "ok"}), "not an MCP server"),
        (Status(404, {"detail": "No such page"}), "HTTP 404. It said: No such page"),
        (Status(503, "Down\x1b[0m for\r\nrepairs"), "HTTP 503. It said: Down[0m for repairs"),
        (Status(429), "limiting requests"),
        (Status(401), "needs a key"),
        (Status(308, headers={"location": "https://new.example/mcp"}), "moved to https://new.example/mcp"),
    ],
)
def test_a_failure_says_why(fake, reply, words):
    fake.fail("*", reply, times=None)
    assert words in Wire(fake.url).listing_failure().message


def test_an_unknown_name_and_a_closed_port():
    assert "nowhere.example was not found" in Wire("https://nowhere.example").listing_failure().message
    error = Wire(f"http://127.0.0.1:{free_port()}").listing_failure()
    assert isinstance(error, Unreachable)
    assert "connection refused" in error.message


def test_the_servers_sentence_is_cut(fake):
    fake.fail("*", Status(500, "x" * 5000), times=None)
    assert len(Wire(fake.url).listing_failure().message.partition("It said: ")[2]) == 400


@pytest.mark.parametrize(
    ("reply", "header"),
    [
        (Status(401, {"error": "Missing X-API-Key"}), "x-api-key"),
        (Status(403, {"error": "No", "hint": "Use api-key"}), "api-key"),
        (Status(401, "Authorization failed: send x-auth-token"), "x-auth-token"),
        (Status(401, headers={"www-authenticate": 'ApiKey header="x-access-token"'}), "x-access-token"),
        (Status(401, "No Authorization header"), "Authorization"),
        (Status(401, {"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("x-api-key")]}}), ""),
    ],
)
def test_the_status_decides_and_a_named_header_is_offered(fake, reply, header):
    fake.fail("*", reply)
    error = Wire(fake.url, key="a-wrong-key").listing_failure()
    assert isinstance(error, AccessDenied)
    assert (error.status, error.suggested_header) == (reply.code, header)
    assert "refused the key" in error.message


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_the_servers_revision_is_used(fake, version):
    fake.version = version
    assert Wire(fake.url).list().protocol == version
    assert fake.seen("tools/list")[0].headers["mcp-protocol-version"] == version
