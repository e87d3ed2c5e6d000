"""The programs in docs/examples, against the demo and its scripted model."""

import re
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from connectors.demo.fakes import model
from tests.connectors.console.pages.connectors.browsing import visit
from tests.connectors.demo.tour import paste
from tests.support.agents import decide
from tests.support.needs import ROOT
from tests.support.processes import Process, Site, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

EXAMPLES = ROOT / "docs" / "examples"
PYTHON = EXAMPLES / ".venv" / "bin" / "python"
SECONDS_TO_DECIDE = 15

# Runs a program that can reach only this machine, and prints every host that it tries.
ON_LOOPBACK = """
import runpy, sys

def watch(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    print("Dialled", host, flush=True)
    if host != "127.0.0.1":
        raise PermissionError(f"{host} is not loopback")

sys.addaudithook(watch)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""

# Each has a person of its own, since one person's calls are one conversation.
AGENTS = {
    "alice": ("with_pydantic_ai.py", [("Northwind", "won"), ("Juniper", "contacted")]),
    "ben": ("with_openai_agents.py", [("Copperfield", "qualified"), ("Tern", "won")]),
    "max": ("with_langchain.py", [("Orchard", "contacted"), ("Orchard", "qualified")]),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    if not PYTHON.exists():
        pytest.skip("The examples' environment is absent: make setup-examples")
    with Site(tmp_path_factory.mktemp("demo")) as site:
        demo = site.demo()
        yield demo
        assert demo.stop() == 0
        assert "Traceback" not in demo.output


@pytest.fixture
def launch(demo, tmp_path):
    def launch(example, token, *arguments):
        environment = {
            "HOME": str(tmp_path),
            "PYTHONUTF8": "1",
            "PATCHBAY_URL": demo.url,
            "PATCHBAY_TOKEN": token,
            "MODEL": model.NAME,
            "OPENAI_BASE_URL": demo.info["fake_url"] + model.PATH,
            "OPENAI_API_KEY": "none",
        }
        process = Process([PYTHON, "-c", ON_LOOPBACK, EXAMPLES / example, *arguments], environment, tmp_path)
        started.enter_context(process.popen)
        started.callback(process.popen.kill)
        return process

    with ExitStack() as started:
        yield launch


def printed(process):
    """Its lines, once it has ended well and tried no other host."""
    assert process.popen.wait(120) == 0, process.output
    lines = process.output.splitlines()
    assert {line for line in lines if line.startswith("Dialled")} == {"Dialled 127.0.0.1"}
    return [line for line in lines if not line.startswith("Dialled")]


def writes_sent(demo):
    """How many have gone to the CRM, by whom they were for."""
    events = demo.api("ada").get("/api/audit/events?type=connector_called&connector=acme-crm").json()
    assert events["next"] is None
    return Counter(event["person"] for event in events["results"] if event["tool"] == "update_lead")


def test_the_tour_approves_a_job_ahead_and_the_example_job_runs_under_that(demo, launch):
    token, ada = demo.info["organisations"]["acme"]["agents"]["sales-assistant"]["token"], demo.session("ada")
    [first] = paste(demo, slice(-3, -2))
    card = visit(ada, f"/approvals/{first['approval']['id']}")
    assert "Approve calls like this ahead" in card.text
    assert "The call was made" in card.send(ada, "calls_per_day", limit_0="anything").text
    covered, other = paste(demo, slice(-2, None))
    assert (covered["status"], other["status"]) == ("ok", "waiting_approval")
    assert "note is not the value that it allows" in other["message"]
    assert decide(ada, other, "reject").is_success

    overdue = ["Harbour Lights Ltd", "Northwind Bakery", "Copperfield Tools", "Orchard Hotels"]
    for _ in range(2):
        assert printed(launch("job.py", token)) == [f"{company}: ok" for company in overdue]
        assert writes_sent(demo)[None] == 2 + len(overdue)


def test_each_framework_completes_two_writes_that_a_person_is_slow_to_approve(demo, launch):
    running = {}
    for name, (example, changes) in AGENTS.items():
        request = ", then ".join(f"mark {company} as {status}" for company, status in changes)
        running[name] = launch(example, demo.person(name)["token"], request)
    sessions = {name: demo.session(name) for name in AGENTS}
    waiting, approved = {}, Counter()

    def all_have_ended():
        for name, session in sessions.items():
            if name not in waiting and running[name].popen.poll() is None:
                if cards := session.get("/api/approvals").json()["results"]:
                    waiting[name] = cards[0], time.monotonic() + SECONDS_TO_DECIDE
                time.sleep(0.3)  # Asking without a pause would cost more than the agents do.
            elif name in waiting and time.monotonic() > waiting[name][1]:
                card, _ = waiting.pop(name)
                assert session.post(f"/api/approvals/{card['id']}/approve").is_success
                approved[name] += 1
        return all(process.popen.poll() is not None for process in running.values())

    wait_for(all_have_ended, "the agents to end", 240)

    for name, (_, changes) in AGENTS.items():
        answer = "\n".join(printed(running[name]))
        assert re.findall(r"Done\. The CRM now has \*\*(\w+).* as (\w+)", answer) == changes, answer
        assert approved[name] == writes_sent(demo)[demo.person(name)["email"]] == 2
    assert running["max"].output.count(f"{demo.url}/approvals/") == 2
