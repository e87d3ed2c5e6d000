"""Asking for access, and the answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.utils import timezone

from connectors.broker.tasks import review_access_requests
from connectors.registry.models import Tool
from connectors.toolsets.actions import change_toolset, create_toolset
from connectors.toolsets.models import Gift
from people.actions.agents import delete_agent
from people.actions.offboarding import offboard
from people.models import AccessRequest, Delegation, Notice
from tests.connectors.console.pages.connectors.browsing import visit
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector

NEW = "/access/new?agent=sales-assistant&tool="
SEARCH = f"{NEW}conn.acme-crm.search"


@pytest.fixture
def crm(acme):
    with FakeMcp([tool("search"), tool("other")]) as server:
        yield add_connector(acme, server.url, label="confidential")


def try_search(acme, person):
    reply = acme.api(person).post("/api/runs", json={"agent": "sales-assistant"})
    return (open_run(acme.api(person)).call("search") if reply.is_success else reply).json()


def ask(acme, person, address=SEARCH, reason="For the audit"):
    browser = acme.session(person)
    return visit(browser, address.removeprefix(settings.PUBLIC_URL)).send(browser, "reason", reason=reason)


def told(acme, kind="access_requested"):
    with acme.scope():
        return {it.person.name: it for it in Notice.objects.filter(kind=kind)}


def answer(browser, path, **fields):
    page = visit(browser, path).send(browser, "answer", **fields)
    if "I understand" in page.text:
        [tick] = [has["value"] for _, has in page.tags if has.get("name") == "understood"]
        page = page.send(browser, "answer", understood=tick)
    return page


def limit_to_support(acme, crm):
    with acme.scope():
        change_toolset(crm.toolset, by=acme.principal(acme.ada), teams=[acme.support])


def too_risky(acme, crm):
    Tool.objects.update(risk="high")
    Delegation.objects.update(risk_limit="low", daily_budget=5)


@pytest.mark.parametrize(
    ("code", "arrange", "givers", "others"),
    [
        ("not_acting_for_asker", lambda acme, crm: Delegation.objects.update(team=acme.support), "Ada Max", "Nobody"),
        ("delegation_expired", lambda *_: Delegation.objects.update(expires_at=timezone.now()), "Ada Max", "Nobody"),
        ("risk_too_high", too_risky, "Ada Max", "Nobody"),
        ("tool_not_given", lambda *_: Gift.objects.all().delete(), "Ada", "access: Ada, Ben, Max, Sam."),
        ("tool_not_given", lambda acme, crm: crm.toolset.tools.clear(), "Ada", "access: Ada, Ben, Max, Sam."),
        ("tool_not_given", lambda acme, crm: crm.toolset.delete(), "Ada", "access: Ada, Ben, Max, Sam."),
        ("toolset_not_for_person", limit_to_support, "Ada", "access: Ben, Max."),
        ("shared_key_warning", lambda *_: Gift.objects.update(acknowledged=None), "Ada", "Ben, Max, Sam."),
    ],
)
def test_each_lack_goes_from_its_fix_url_to_a_working_call(acme, crm, code, arrange, givers, others):
    with acme.scope():
        arrange(acme, crm)
    refused = try_search(acme, acme.alice)
    assert refused["code"] == code
    assert "Waiting for an answer" in ask(acme, acme.alice, refused["fix_url"]).text
    notices, ada = told(acme), acme.session(acme.ada)
    assert sorted(notices) == givers.split()
    assert others in visit(ada, notices["Ada"].link).text
    assert "Gave access" in answer(ada, notices["Ada"].link, note="Enjoy").text
    assert try_search(acme, acme.alice)["status"] == "ok"
    assert not told(acme)
    assert told(acme, "access_answered")["Alice"].body == "Ada gave you access. Their note: “Enjoy”"
    assert [it.actor for it in acme.events("access_granted")] == [acme.ada.email]
    if code == "risk_too_high":
        with acme.scope():
            assert Delegation.objects.values_list("risk_limit", "daily_budget").get(person=acme.alice) == ("high", 5)


def test_a_manager_who_cannot_accept_the_shared_key_warning_is_not_asked(acme, crm):
    with acme.scope():
        Delegation.objects.update(team=acme.sales)
        change_toolset(crm.toolset, by=acme.principal(acme.ada), name="Sales only")
    path = ask(acme, acme.sam).path
    assert list(told(acme)) == ["Ada"]
    assert acme.session(acme.max).post(path, data={"answer": "decline"}).status_code == 403
    assert acme.session(acme.sam).post(path, data={"answer": "delegate"}).status_code == 403
    assert acme.session(acme.ben).get(path).status_code == 404
    ada = acme.session(acme.ada)
    assert "I understand" in visit(ada, path).send(ada, "answer").text
    assert try_search(acme, acme.sam)["code"] == "not_acting_for_asker"
    answer(ada, path)
    assert try_search(acme, acme.sam)["status"] == "ok"


def test_two_lacks_take_two_changes_and_a_stale_page_changes_nothing(acme, crm):
    limit_to_support(acme, crm)
    with acme.scope():
        Delegation.objects.update(team=acme.support)
    path, ada = ask(acme, acme.alice).path, acme.session(acme.ada)
    assert "needs one more change" in answer(ada, path, note="Half way").text
    assert told(acme, "access_answered")["Alice"].body == "Ada made the first. Their note: “Half way”"
    stale = visit(ada, path)
    with acme.scope():
        Delegation.objects.create(agent=acme.agent, person=acme.ben)
    assert "changed while the page was open" in stale.send(ada, "answer").text
    assert "Gave access" in answer(ada, path, answer=f"join-{acme.support.pk}").text
    assert try_search(acme, acme.alice)["status"] == "ok"


def test_a_repeat_folds_the_reason_stays_text_and_only_one_answer_counts(acme, crm):
    limit_to_support(acme, crm)
    admins = [acme.session(it) for it in (acme.ada, acme.add_person("Eve", role="admin"))]
    assert ask(acme, acme.alice, reason=" \r\n").status == 400
    path = ask(acme, acme.alice).path
    assert ask(acme, acme.alice, f"{NEW}acme-crm__search", " <script>x</script>\r\n\u202eplease").path == path
    for page in (path, "/inbox"):
        assert "&lt;script&gt;x&lt;/script&gt; \ufffdplease" in admins[0].get(page).text
    pages = [visit(browser, path) for browser in admins]
    with ThreadPoolExecutor() as pool:
        sent = pool.map(lambda page, it: page.send(it, "answer", answer="decline", note="No"), pages, admins)
        assert sorted(page.status for page in sent) == [200, 409]
    assert len(acme.events("access_declined")) == 1
    assert told(acme, "access_answered")["Alice"].body.endswith("declined. Their note: “No”")


def test_why_and_ask_lead_to_the_request_which_names_the_triggers_that_gain(acme, crm):
    limit_to_support(acme, crm)
    alice = acme.session(acme.alice)
    why = visit(alice, "/why?agent=sales-assistant&tool=conn.acme-crm.search")
    assert SEARCH in [has.get("href") for _, has in why.tags]
    acme.token_client("agent", agent=acme.agent)
    with acme.scope():
        Delegation.objects.update(team=acme.support)
    refused = alice.post("/ask", data={"agent": "sales-assistant", "question": "Hello"})
    assert 'href="/access/new?agent=sales-assistant">Ask for access' in refused.text
    why = visit(alice, "/why?agent=sales-assistant&tool=conn.acme-crm.search")
    assert SEARCH in [has.get("href") for _, has in why.tags]
    path = ask(acme, acme.alice, NEW).path
    assert "gain access: the triggers of Sales assistant." in visit(acme.session(acme.ada), path).text


def test_the_page_names_all_that_a_toolset_gives_and_ticks_the_smallest(acme, crm):
    with acme.scope():
        by, ada = acme.principal(acme.ada), acme.session(acme.ada)
        Gift.objects.all().delete()
        Tool.objects.filter(name="other").update(kind="write")
        change_toolset(crm.toolset, by=by, resources=True)
        small = create_toolset(crm.toolset.connector, by=by, name="Small", tools=["search"])
    page = visit(ada, ask(acme, acme.alice).path)
    assert "Confidential, and holds all resources, other (write), search (read)." in page.text
    assert next(has["value"] for _, has in page.tags if has.get("name") == "answer") == f"give-{small.pk}"
    with acme.scope():
        change_toolset(small, by=by, prompts=True)
    assert "changed while the page was open" in page.send(ada, "answer").text


def test_an_old_link_tells_what_stops_the_call_now(acme, crm):
    with acme.scope():
        Tool.objects.update(on=False)
    assert "search is switched off" in acme.session(acme.alice).get(SEARCH).text


def test_asking_does_not_tell_whether_a_tool_exists(acme, crm):
    with acme.scope():
        Gift.objects.all().delete()
    real, unreal = (ask(acme, acme.alice, f"{NEW}acme-crm__{name}") for name in ("search", "nought"))
    assert real.text.replace("crm.search", "crm.nought") == unreal.text
    assert "No connector has a tool by that name" in visit(acme.session(acme.ada), unreal.path).text


def test_a_request_follows_what_happens_meanwhile(acme, crm):
    limit_to_support(acme, crm)
    for person in (acme.alice, acme.ben, acme.max):
        ask(acme, person)
    with acme.scope():
        acme.support.people.add(acme.alice)
        review_access_requests(acme.organisation.pk)
        assert told(acme, "access_answered")["Alice"].body == "You were given access in another way."
        offboard(acme.ben, by=acme.principal(acme.ada))
        assert [it.title[:3] for it in Notice.objects.filter(kind="access_requested")] == ["Max"]
        delete_agent(acme.agent, by=acme.principal(acme.ada))
        assert not AccessRequest.objects.exists()
    assert not told(acme)
    assert told(acme, "access_answered")["Max"].body == "Sales assistant was deleted."
