import json
import random

import pytest
import yaml

from connectors.console.setup_files.file import SHAPE
from connectors.console.setup_files.reader import Mistakes, read
from connectors.registry.models import Connector
from people.actions.accounts import mark_proved
from people.models import Agent
from tests.connectors.console.operators.commands import patchbay
from tests.connectors.upstream.openapi.support import document, operation
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.oidc import FakeProvider
from tests.guarantees.world import everything_in
from tests.support import sso
from tests.support.agents import open_run
from tests.support.cast import Acme, Tenant
from tests.support.connectors import add_connector
from tests.support.needs import ROOT

SHOP = document({"/orders": {"get": operation("listOrders", summary="Naïve\u2028orders")}})
SHAPED = {
    "alias": "find",
    "own_description": "Finds: one\n# or more",
    "fixed_arguments": {"commit": "1.10", "in": {"open": "no", "at": [1, None]}, "owner": "$person.email"},
}
BY_HAND = """\
teams:
- name: "No"
  people: [{ben}]
  leads: [{ben}]
  managers:
  - person: {ben}
    expires_at: 2999-01-31
models:
- name: Local
  model: 1.10
  local: yes
  clearance: Restricted
  base_url: {url}/v1
  pin_target: true
  context_tokens: 8192
  request_settings:
    reasoning_effort: none
    top_p:
    stop: [no, "1"]
    thinking: {{budget_tokens: 1024, shown: False}}
agents:
- slug: triage
  name: First line
  team: no
  model: local
  routed: true
  instructions: |
    Be brief: always.
    # Not a comment
  hands_on_to: [closed]
  approvers: [{ben}]
  acts_for:
  - team: No
    daily_budget: 10
  webhooks:
  - {{name: Tickets, scheme: hmac, signature_header: X-Signature, paused: true}}
  schedules:
  - {{name: Digest, question: "What is new?", rhythm: weekly, weekday: 4, at: 9:30, paused: true}}
- slug: closed
  open_to_anyone: false
connectors:
- slug: shop
  kind: openapi
  address: {url}
  document: '{shop}'
- slug: google
  kind: google
  oauth_client: {{client_id: 1-sample}}
  services: [drive]
  outbound_allowlist: []
rules:
- name: Never
  when: 'false'
  effect: deny
"""


REDACT = {"kinds": ["cards"], "fields": ["no", "date of birth"], "patterns": [r"EMP-\d{6}: #"]}


def export(tenant):
    status, text = patchbay("export", tenant.organisation.slug)
    assert status == 0, text
    return text


@pytest.fixture
def apply(tmp_path):
    def apply(tenant, text, *options):
        (tmp_path / "set-up.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return patchbay("apply", tmp_path / "set-up.yaml", "--organisation", tenant.organisation.slug, *options)

    return apply


@pytest.fixture(scope="module")
def furnished(patchbay, tmp_path_factory):
    """Acme with something in every part of the file. Tests leave it as it is."""
    from tests.connectors.console.operators.commands import patchbay as command

    acme, provider, file = Acme(patchbay), FakeProvider(), tmp_path_factory.mktemp("set-up") / "by-hand.yaml"
    lookup = tool("lookup", inputSchema={"properties": {name: {} for name in SHAPED["fixed_arguments"]}})
    with FakeMcp([lookup, tool("amend", "write"), {"name": "mystery"}]) as crm:
        headers = {"X-Tenant": "marker-in-a-header"}
        add_connector(acme, crm.url, key="marker-key", label="personal", extra_headers=headers, hourly_limit=5)
        ada = acme.session(acme.ada)
        ada.patch("/api/connectors/acme-crm", json={"redact": REDACT}).raise_for_status()
        ada.patch("/api/connectors/acme-crm/tools/mystery", json={"kind": "read"}).raise_for_status()
        ada.patch("/api/connectors/acme-crm/tools/lookup", json=SHAPED).raise_for_status()
        sso.set_up(acme, acme.ada, provider).raise_for_status()
        text = BY_HAND.format(ben=acme.ben.email, url=provider.url, shop=json.dumps(SHOP))
        file.write_text(f"{text}sso:\n  groups:\n  - {{group: Staff, team: Sales}}\n")
        status, printed = command("apply", file, "--organisation", acme.organisation.slug)
        assert status == 0, printed
        assert ada.post("/api/connectors/shop/test").json()["ok"]
        ada.patch("/api/connectors/shop/tools/listOrders", json={"on": True}).raise_for_status()
        acme.secrets, acme.file = ["marker-key", "marker-in-a-header", provider.secret], export(acme)
        yield acme
    provider.stop()
    acme.close()


def test_the_manuals_example_applies_to_a_new_organisation(globex, apply):
    example = (ROOT / "docs/operating/set-up-files.md").read_text().split("```yaml")[1].split("```")[0]
    status, printed = apply(globex, example)
    assert status == 0, printed
    assert "triage" in export(globex)


def test_an_export_says_what_was_written_by_hand_and_holds_no_secret(furnished):
    found = yaml.safe_load(furnished.file)
    assert [it["redact"] for it in found["connectors"] if it["redact"]] == [REDACT]
    triage = next(agent for agent in found["agents"] if agent["slug"] == "triage")
    assert triage.items() >= {"name": "First line", "team": "No", "model": "Local", "hands_on_to": ["closed"]}.items()
    assert triage["instructions"] == "Be brief: always.\n# Not a comment"
    assert triage["acts_for"] == [{"team": "No", "expires_at": None, "risk_limit": "critical", "daily_budget": 10}]
    assert (triage["schedules"][0]["at"], triage["webhooks"][0]["paused"]) == ("09:30", True)
    local = next(model for model in found["models"] if model["name"] == "Local")
    assert (local["model"], local["context_tokens"]) == ("1.10", 8192)
    own = {"reasoning_effort": "none", "top_p": None, "stop": ["no", "1"]}
    assert local["request_settings"] == {**own, "thinking": {"budget_tokens": 1024, "shown": False}}
    assert SHAPED.items() <= next(it for it in found["connectors"][0]["tools"] if it["name"] == "lookup").items()
    assert not [secret for secret in furnished.secrets if secret in furnished.file]
    assert furnished.events("setup_exported")[0].actor_kind == "operator"


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: yaml.safe_dump(yaml.safe_load(text), default_flow_style=True).encode(),
    ],
)
def test_applying_an_export_changes_nothing(furnished, apply, saved):
    before = everything_in(furnished)
    assert apply(furnished, saved(furnished.file), "--prune") == (
        0,
        f"Nothing to change in {furnished.organisation.slug}.\n",
    )
    assert everything_in(furnished) == before


def test_an_export_moves_to_an_empty_organisation_and_serves_once_it_has_its_key(furnished, apply):
    other = Tenant("Other", furnished.url)
    for person in (furnished.ada, furnished.max, furnished.alice, furnished.ben, furnished.sam):
        mark_proved(person.user)
    empty = everything_in(other)
    assert "add --understood" in apply(other, furnished.file)[1]
    planned = apply(other, furnished.file, "--understood", "--dry-run")[1].splitlines()
    assert everything_in(other) == empty
    done = apply(other, furnished.file, "--understood")[1].splitlines()
    assert planned[:-1] == done[:-1]
    assert "+ connectors[acme-crm]" in done
    assert [note.partition(":")[0] for note in done if note.startswith("!")] == [
        *(
            "! models[Local]",
            "! agents[triage].webhooks[Tickets]",
            "! connectors[acme-crm]",
            "! connectors[acme-crm]",
            "! sso",
        )
    ]

    with other.scope():
        ada = other.session(furnished.ada.user.people.get())
    assert ada.post("/api/connectors/acme-crm/test", json={"key": "marker-key"}).json()["changes"] == []
    with_value = furnished.file.replace("X-Tenant: null", "X-Tenant: typed")
    assert "~ connectors[acme-crm].state: draft -> live" in apply(other, with_value)[1]
    assert open_run(ada).call("mystery").json()["status"] == "ok"
    assert export(other).partition("people:")[2] == furnished.file.partition("people:")[2]
    other.close()


@pytest.mark.parametrize(
    ("good", "bad", "place", "words"),
    [
        ("hourly_limit: 5", "hourly_limt: 5", "connectors[acme-crm]", "Did you mean hourly_limit?"),
        ("hourly_limit: 5", "hourly_limit: 1,000", "connectors[acme-crm].hourly_limit", "in digits alone"),
        ("hourly_limit: 5", "hourly_limit: 0", "connectors[acme-crm].hourly_limit", "from 1 to"),
        ("model: Local", "model: Locale", "agents[triage].model", "Did you mean Local?"),
        ("  - closed", "  - clsed", "agents[triage].hands_on_to", "no agent “clsed”"),
        ("daily_budget: 10", "daily_budget: [10]", "agents[triage].acts_for[1].daily_budget", "Give a whole"),
        ("- slug: triage", "- slug: Tri age", "agents[Tri age].slug", "A slug is"),
        ("- slug: triage", "- slug: closed", "agents[closed].slug", "given already"),
        ("label: personal", "label: secret", "connectors[acme-crm].toolsets[All].label", "one of: "),
        ("- name: lookup", "- name: Lookup", "connectors[acme-crm].tools[Lookup].name", "Did you mean lookup?"),
        ("when: 'false'", "when: tool.nme == 1", "rules[Never].when", "column"),
        ("  effect: deny", "  when: 'true'", "rules[Never].when", "given already"),
        ("  effect: deny", "\teffect: deny", "", "spaces, not tabs"),
        ("hourly_limit: 5", "hourly_limit:\u00a05", "", "no-break space"),
        ("  effect: deny", "  effect: deny: all", "", "not valid YAML: mapping values"),
        ("team: Sales\n", "team: Salse\n", None, "Did you mean Sales?"),
    ],
)
def test_a_mistake_is_reported_at_its_place_and_nothing_is_applied(furnished, apply, good, bad, place, words):
    text = furnished.file.replace("keep_arguments_days: null", "keep_arguments_days: 7")
    line, before = text.count("\n", 0, text.index(good)) + 1, everything_in(furnished)
    status, printed = apply(furnished, text.replace(good, bad, 1))
    assert status == 1
    assert printed.startswith(f"Nothing was applied.\nLine {line}{f', at {place}:' if place else ''}"), printed
    assert words in printed
    assert everything_in(furnished) == before


def test_what_a_file_leaves_out_stays_until_it_is_pruned(acme, fake, apply):
    add_connector(acme, fake.url)
    text = "people: []\nconnectors:\n- slug: acme-crm\n  state: paused\n  tools: [{name: lookup}]\n  toolsets: []\n"
    printed = apply(acme, text)[1]
    assert "~ connectors[acme-crm].tools[amend].on: true -> false" in printed
    assert "toolsets[All]: Not in the file, and kept." in printed
    assert "teams[Sales] is not in the file, but cannot be deleted" in apply(acme, f"{text}teams: []", "--prune")[1]
    assert "- connectors[acme-crm].toolsets[All]" in apply(acme, text, "--prune")[1]
    with acme.scope():
        assert (Connector.objects.get().state, Agent.objects.count()) == ("paused", 1)
    assert acme.api(acme.ben).get("/api/me").is_success


def test_an_old_file_brings_nobody_back(acme, apply):
    text = export(acme)
    acme.session(acme.ada).delete(f"/api/people/{acme.ben.pk}").raise_for_status()
    assert f"people[{acme.ben.email}].email: This person was offboarded" in apply(acme, text)[1]


def test_a_mangled_file_is_read_or_refused_but_never_crashes(furnished):
    chance, lines = random.Random(1), furnished.file.splitlines(keepends=True)
    junk = [*"[]{}:-&*!|>'\"\t\0%", "? [a]: b\n", "!!binary ", "&a [*a]", "<<: {}\n", "---\n", "[" * 100, '"\\ud800"']
    refused = 0
    for _ in range(150):
        text = "".join(line for line in lines if chance.random() > 0.005)
        at = text.find(chance.choice([": ", "- ", "\n"]), chance.randrange(len(text))) + chance.choice([1, 2])
        try:
            read(text[:at] + chance.choice(junk) + text[at:], SHAPE)
        except Mistakes:
            refused += 1
    assert 50 < refused < 150
