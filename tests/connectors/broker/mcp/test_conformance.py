"""The official conformance suite and inspector, against the door."""

import json

import pytest

from connectors.broker.names import model_name
from tests.connectors.broker.calls.test_redaction import HIDDEN, SETTING, row
from tests.connectors.broker.mcp.conformance_server import conformance_server
from tests.connectors.broker.mcp.node import run_program
from tests.connectors.broker.mcp.proxy import Proxy
from tests.connectors.broker.mcp.resources.servers import add_giving
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, MODERN, door_for, path_of

pytestmark = pytest.mark.slow

ROOTS = "A connected system is never shown the person's folders. The newest revision deprecates that too."

EXPECTED_FAILURES = {
    LEGACY: {},
    MODERN: {
        "json-schema-2020-12:sep-2106-composition-keywords-preserved": "Model APIs refuse allOf at a schema's top.",
        "input-required-result-multiple-input-requests": ROOTS,
        "input-required-result-basic-list-roots": ROOTS,
        "input-required-result-ignore-extra-params": "It answers with no requestState, so the question is put first.",
    },
}
"""A scenario, or `scenario:check`, with the reason. One that is listed and passes fails the test too."""


def test_the_conformance_suite(acme, era, tmp_path, settings):
    settings.QUESTION_SECONDS = 10  # The suite leaves some unanswered.
    expected = tmp_path / "expected.yaml"
    expected.write_text(json.dumps({"server": list(EXPECTED_FAILURES[era])}))
    with conformance_server("modern" if era == MODERN else "legacy") as server:
        connector = add_giving(acme, server.url, name="Suite", key=None, allow_sampling=True)
        # The suite can send no token, and calls tools by their bare names.
        names = {tool["name"]: model_name(connector.slug, tool["name"]) for tool in server.tools}
        token = {"Authorization": acme.api(acme.alice).headers["Authorization"]}
        with Proxy([acme.url], token, names).running() as url:
            options = ["--suite", "all", "--spec-version", era, "--expected-failures", expected]
            suite = run_program(
                "conformance", "server", "--url", url + path_of(acme), *options, "-o", tmp_path, folder=tmp_path
            )
    checks = [check for file in tmp_path.glob("*/checks.json") for check in json.loads(file.read_text())]
    faults = [f"{it['id']}: {it.get('errorMessage')}" for it in checks if it["status"] in ("FAILURE", "WARNING")]
    assert suite.returncode == 0, "\n".join([*faults, suite.stdout[-6000:], suite.stderr])
    assert {"tools-call-with-progress", "resources-templates-read", "localhost-host-rebinding-rejected"} <= {
        check["id"] for check in checks if check["status"] == "SUCCESS"
    }


def test_the_inspector_calls_a_tool_and_takes_its_redacted_result(acme, era, tmp_path):
    """It is built on the TypeScript client, which holds structured content to the schema that was listed."""
    strict = {"type": "object", "properties": {"card": {"type": "integer"}}, "required": ["card"]}
    with FakeMcp([tool("search", outputSchema=strict)], handlers={"search": row}) as fake:
        add_connector(acme, fake.url, redact=SETTING)
        result = inspect(acme, door_for(acme, acme.alice, era), tmp_path)
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"] == HIDDEN
    assert [call.arguments for call in fake.calls] == [{"q": "sample"}]


def inspect(acme, door, tmp_path):
    inspector = run_program(
        "mcp-inspector",
        *("--cli", acme.url + door.path, "--transport", "http"),
        *("--protocol-era", "modern" if door.version == MODERN else "legacy"),
        *("--header", f"Authorization: {door.http.headers['Authorization']}"),
        *("--method", "tools/call", "--tool-name", "acme-crm__search", "--tool-arg", "q=sample"),
        folder=tmp_path,
    )
    assert inspector.returncode == 0, inspector.stderr
    return json.loads(inspector.stdout)
