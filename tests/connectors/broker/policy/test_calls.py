"""Rules at the REST door, in the record, and in the answers that foretell calls."""

from tests.connectors.broker.policy.conftest import add_rule
from tests.support.agents import decide, open_run, refusal, waiting

DENIED = (403, "policy_denied")
LARGE = "has(arguments.limit) && arguments.limit > 100"


def why(client, person, tool):
    asked = {"agent": "sales-assistant", "person": person.email, "tool": f"conn.acme-crm.{tool}"}
    return client.get("/api/why", params=asked).json(), asked


def test_a_rule_denies_by_the_arguments_as_they_will_be_sent(acme, globex, ada, run, fake):
    add_rule(globex.api(globex.gus), "Another organisation's", "true")
    add_rule(ada, "Ask first", LARGE, "approve")
    rule = add_rule(ada, "Small pages", LARGE)
    assert run.call("search", {"limit": 100}).json()["status"] == "ok"
    for arguments in ({"limit": 101}, {"limit": "500"}, {"limit": 2**70}):
        reply = run.call("search", arguments)
        assert refusal(reply) == DENIED
        assert "“Small pages” denies" in reply.json()["message"]
        assert f"/rules/{rule['id']}" in reply.json()["fix_url"]
    assert refusal(run.call("search", {"limit": "many"})) == (422, "invalid_arguments")
    assert len(fake.calls) == 1
    assert [event.data.get("rules") for event in acme.events("connector_call_refused")] == [["Small pages"]] * 3 + [
        None
    ]

    ada.patch(f"/api/rules/{rule['id']}", json={"enabled": False}).raise_for_status()
    waiting(run.call("search", {"limit": 101}))
    assert ada.delete(f"/api/rules/{rule['id']}").status_code == 204
    assert [event.data["change"] for event in acme.events("rule_changed")] == [
        "created",
        "created",
        "changed",
        "deleted",
    ]


def test_a_rule_that_fails_denies_and_quotes_no_value(acme, ada, run, fake):
    add_rule(ada, "Careless", 'tool == "search" && {"a": 1}[arguments.note] > int(arguments.note)', "approve")
    assert "it reads 'note', which the call does not have" in run.call("search").json()["message"]
    reply = run.call("search", {"note": "marker-4711"})
    assert refusal(reply) == DENIED
    assert "marker-4711" not in reply.text
    assert refusal(run.call("search", {"note": "a"})) == DENIED
    assert not fake.calls
    assert run.call("export").json()["status"] == "ok"


def test_a_read_waits_and_the_rules_are_applied_again_on_approval(acme, ada, run, fake):
    add_rule(ada, "Large <pages>", LARGE, "approve")
    alice = acme.session(acme.alice)
    first, second = (waiting(run.call("search", {"limit": limit})) for limit in (200, 900))
    assert not fake.calls
    assert "Large &lt;pages&gt;" in alice.get(f"/approvals/{first['approval']['id']}").text
    add_rule(ada, "Never huge", "arguments.limit > 500")
    card = decide(alice, first).json()
    assert (card["status"], card["rules"]) == ("ok", ["Large <pages>"])
    assert decide(alice, second).json()["code"] == "policy_denied"
    assert len(fake.calls) == 1
    assert acme.events("connector_called")[0].data["rules"] == ["Large <pages>"]
    assert acme.events("connector_call_refused")[0].data["rules"] == ["Never huge"]


def test_a_standing_approval_does_not_cover_what_a_rule_holds(acme, ada, run):
    alice, asker = acme.session(acme.alice), acme.api(acme.alice)
    decide(alice, waiting(run.call("update")), standing_hours=1).raise_for_status()
    add_rule(ada, "Large changes", LARGE, "approve")
    assert open_run(asker).call("update", {"limit": 1}).json()["status"] == "ok"
    held = waiting(open_run(asker).call("update", {"limit": 500}))
    assert "like this ahead" not in alice.get(f"/approvals/{held['approval']['id']}").text
    assert decide(alice, held, standing_hours=1).status_code == 400
    assert decide(alice, held).json()["status"] == "ok"


def test_the_offer_why_and_reach_agree_with_calls(acme, ada, run):
    rule = add_rule(ada, "No exports for Sales", 'tool == "export" && "Sales" in person.teams')
    add_rule(ada, "Not Ada", f'tool == "export" && person.email == "{acme.ada.email}"')
    add_rule(ada, "Small pages", 'tool == "search" && arguments.limit > 100')
    add_rule(ada, "Exports wait", 'tool == "export"', "approve")
    assert run.offered() == {"search", "update"}
    assert refusal(run.call("export")) == DENIED
    assert "“No exports for Sales”" in why(ada, acme.alice, "export")[0]["message"]
    answer, asked = why(ada, acme.alice, "search")
    assert (answer["verdict"], answer["undecided_rules"]) == ("allowed", ["Small pages"])
    assert "may deny it, depending on the arguments" in acme.session(acme.ada).get("/why", params=asked).text
    answer, _ = why(ada, acme.sam, "export")
    assert (answer["verdict"], answer["held_by_rules"]) == ("waiting_approval", ["Exports wait"])

    reached = ada.get("/api/connectors/acme-crm/tools/export/reach").json()
    assert reached["agents"][0]["rules"] == ["Exports wait"]
    for person in (acme.ada, acme.alice, acme.max, acme.sam):
        is_listed = person.email in [row["person"] for row in reached["results"]]
        assert is_listed == (open_run(acme.api(person)).call("export").status_code == 202) == (person == acme.sam)

    ada.patch(f"/api/teams/{acme.sales.pk}", json={"name": "Sales EU"}).raise_for_status()
    assert "export" not in run.offered()
    ada.patch(f"/api/rules/{rule['id']}", json={"when": rule["when"]}).raise_for_status()  # The old name again.
    assert "export" in run.offered()
    cautions = [text for rule in ada.get("/api/rules").json()["results"] for text in rule["cautions"]]
    assert cautions == ["No team is called “Sales”. Did you mean Sales EU?"]


def test_a_call_too_large_for_a_rule_is_denied_and_one_beside_it_is_not(ada, run):
    add_rule(ada, "No nines", 'tool == "search" && size(arguments.to.filter(n, n == -9)) > 0')
    assert run.call("search", {"to": list(range(200)), "note": "x" * 500_000}).json()["status"] == "ok"
    assert run.call("search", {"to": list(range(200))}).json()["status"] == "ok"
    for many in (15_000, 50_000):
        assert "too large to check" in run.call("search", {"to": list(range(many))}).json()["message"]
    waiting(run.call("update", {"to": list(range(15_000))}))


def test_saving_and_trying(acme, ada, crm, fake):
    broken = ada.post("/api/rules", json={"name": "Broken", "when": "true &&\r\n  knd == 1", "effect": "deny"})
    assert (*refusal(broken), broken.json()["line"], broken.json()["column"]) == (400, "invalid_rule", 2, 3)
    assert add_rule(ada, "Pasted", "\ufefftool\u00a0== \u201cexport\u201d\r\n")["when"] == 'tool == "export"'
    twin = ada.post("/api/rules", json={"name": " pasted", "when": "true", "effect": "deny"})
    assert refusal(twin) == (400, "name_taken")
    costly = {"when": r'tool.matches(r"\w{12}")', "effect": "deny"}
    assert [ada.post("/api/rules", json={"name": name, **costly}).status_code for name in "ab"] == [201, 400]
    manager = acme.api(acme.max)
    assert manager.get("/api/rules").status_code == 403
    assert manager.post("/api/rules", json={"name": "Mine", "when": "true", "effect": "deny"}).status_code == 403

    def tried(**fields):
        sample = {"when": "arguments.limit > 100", "agent": "sales-assistant", "tool": "search", **fields}
        return ada.post("/api/rules/try", json=sample).json()

    trial = tried(arguments={"limit": "500"}, person=acme.alice.email, effect="approve")
    assert trial["result"] == "approve"
    assert (trial["variables"]["arguments"], trial["variables"]["person.teams"]) == ({"limit": 500}, ["Sales"])
    assert [tried(arguments=it)["result"] for it in ({"limit": 101}, {"limit": 1}, {})] == ["deny", "no_match", "error"]
    assert "Did you mean search?" in tried(tool="serch")["message"]
    assert not fake.calls
