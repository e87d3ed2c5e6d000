"""A real Gitea, connected in the wizard from its own unedited document."""

import base64
import io
import json
import re
import zipfile

import httpx
import pytest

from tests.connectors.console.pages.connectors.browsing import press
from tests.fakes.gitea import gitea
from tests.support.agents import decide, open_run

pytestmark = pytest.mark.slow

TOOLS = [
    "createCurrentUserRepo",
    "repoCreateBranch",
    "repoGetBranch",
    "repoCreateFile",
    "repoGetRawFile",
    "issueCreateIssue",
    "issueCreateIssueAttachment",
    "issueListIssues",
    "repoGetArchive",
]
SOURCE = "package main // café\n"
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def connect(acme, url, token):
    session, api, path = acme.session(acme.ada), acme.api(acme.ada), "/api/connectors/gitea"
    page = press(session, "/connectors/new", name="Gitea", address=f"{url}/swagger.v1.json")
    assert page.form("address")["fields"]["address"] == [f"{url}/api/v1"]
    page = page.send(session, "address")
    # Each listing of all its operations takes seconds.
    api.patch(path, json={"operations": TOOLS}).raise_for_status()
    page = page.send(session, "header").send(session, "key", key=token)
    assert page.path == "/connectors/gitea/setup/4", page.text
    api.patch(f"{path}/tools", json={"tools": dict.fromkeys(TOOLS, True)}).raise_for_status()
    toolset = {"name": "All", "label": "internal", "tools": TOOLS, "agents": [acme.agent.slug]}
    api.post(f"{path}/toolsets", json=toolset).raise_for_status()
    api.post(f"{path}/live").raise_for_status()


def test_an_agent_works_in_a_repository(acme):
    with gitea("sample", ["write:repository", "write:issue", "write:user"]) as (url, token):
        connect(acme, url, token)
        run, alice = open_run(acme.api(acme.alice)), acme.session(acme.alice)

        def call(tool, **arguments):
            place = {} if tool == "createCurrentUserRepo" else {"owner": "sample", "repo": "tea"}
            outcome = run.call(tool, place | arguments, connector="gitea").json()
            if outcome.get("status") == "waiting_approval":
                decide(alice, outcome).raise_for_status()
                outcome = run.read(outcome, wait=60)
            assert outcome.get("status") == "ok", outcome
            return outcome["result"]

        call("createCurrentUserRepo", name="tea", auto_init=True)
        call("repoCreateBranch", new_branch_name="feature/kettle")
        assert call("repoGetBranch", branch="feature/kettle")["structuredContent"]["name"] == "feature/kettle"
        content = base64.b64encode(SOURCE.encode()).decode()
        call("repoCreateFile", filepath="src/main.go", branch="feature/kettle", content=content)
        assert call("repoGetRawFile", filepath="src/main.go", ref="feature/kettle")["content"][0]["text"] == SOURCE

        for title in ("One", "Two", "Three"):
            call("issueCreateIssue", title=title, milestone=None)
        file = {"filename": "kettle.png", "base64": base64.b64encode(PICTURE).decode()}
        attached = call("issueCreateIssueAttachment", index=1, attachment=file)["structuredContent"]
        assert httpx.get(attached["browser_download_url"], trust_env=False).content == PICTURE

        titles, page = [], 1
        while page:
            listed, *headers = (block["text"] for block in call("issueListIssues", limit=2, page=page)["content"])
            titles += [issue["title"] for issue in json.loads(listed)]
            following = re.search(r'page=(\d+)[^>]*>; rel="next"', "".join(headers))
            page = following and int(following[1])
        assert sorted(titles) == ["One", "Three", "Two"]

        blob = call("repoGetArchive", archive="feature/kettle.zip")["content"][0]["resource"]["blob"]
        assert zipfile.ZipFile(io.BytesIO(base64.b64decode(blob))).read("tea/src/main.go").decode() == SOURCE
