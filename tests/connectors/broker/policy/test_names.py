"""A rule binds the same people after a rename, however it comes."""

import pytest

from connectors.broker.policy import names
from tests.connectors.broker.policy.conftest import add_rule
from tests.connectors.console.operators.commands import patchbay
from tests.support.agents import open_run, refusal
from tests.support.sso import Directory

DENIED, IN_THE_WAY = (403, "policy_denied"), (409, "named_by_rule")
SALES = '"Sales" in person.teams'


def apply(acme, tmp_path, text, *options):
    (tmp_path / "set-up.yaml").write_text(text)
    return patchbay("apply", tmp_path / "set-up.yaml", "--organisation", acme.organisation.slug, *options)


@pytest.mark.parametrize(
    ("when", "after"),
    [
        (SALES, "NEW in person.teams"),
        (f"{SALES} && arguments.team == 'Sales' // Sales", "NEW in person.teams && arguments.team == 'Sales' // Sales"),
        (
            "person.teams.exists(t, t == r'Sales' || t == 'Support')",
            "person.teams.exists(t, t == NEW || t == 'Support')",
        ),
        ("['Sales', 'Legal'].exists(t, t in person.teams)", "[NEW, 'Legal'].exists(t, t in person.teams)"),
        ("person.teams == ['S\\x61les']", "person.teams == [NEW]"),
        ("person.teams.all(t, {'Sales': 5}[t] > 1)", "person.teams.all(t, {NEW: 5}[t] > 1)"),
        (
            "'sales' in person.teams.map(t, t.lowerAscii())",
            '"\\"eu\\" \\\\ 東京" in person.teams.map(t, t.lowerAscii())',
        ),
        ("'sales' in person.roles", "'sales' in person.roles"),
    ],
)
def test_only_the_teams_name_is_rewritten(when, after):
    assert names.respelled(when, names.TEAMS, {"sales": '"EU" \\ 東京'}) == after.replace("NEW", '"\\"EU\\" \\\\ 東京"')


def test_a_rule_follows_its_team_through_the_page_the_api_scim_and_a_file(acme, globex, ada, run, fake, tmp_path):
    gus, team = globex.api(globex.gus), acme.sales.pk
    rule, theirs = add_rule(ada, "No sales", SALES), add_rule(gus, "No sales", SALES)
    by_scim = {"op": "replace", "path": "displayName", "value": "Field"}
    stale_file = f"teams: [{{name: FIELD}}]\nrules: [{{name: No sales, when: '{SALES.replace('Sales', 'Field')}'}}]"
    renames = {
        "Revenue": lambda: acme.session(acme.ada).post(f"/teams/{team}/rename", data={"name": "Revenue"}),
        "Growth": lambda: ada.patch(f"/api/teams/{team}", json={"name": "Growth"}),
        "Field": lambda: Directory(acme, acme.ada).patch(f"/Groups/{team}", by_scim),
        "FIELD": lambda: apply(acme, tmp_path, stale_file),
    }
    for name, rename in renames.items():
        rename()
        now = ada.get(f"/api/teams/{team}").json()["name"]
        assert now.casefold() == name.casefold()
        assert ada.get(f"/api/rules/{rule['id']}").json()["when"] == f'"{now}" in person.teams'
        assert refusal(run.call("search")) == DENIED
    assert not fake.calls
    assert gus.get(f"/api/rules/{theirs['id']}").json()["when"] == SALES


def test_a_change_that_a_rule_cannot_follow_is_refused(acme, ada, run, tmp_path):
    team = ada.post("/api/teams", json={"name": "Temps", "people": [acme.alice.email]}).json()
    path, rule = f"/api/teams/{team['id']}", add_rule(ada, "No temps", '"temps" in person.teams')
    assert refusal(ada.delete(path)) == IN_THE_WAY
    renamed = f"teams: [{{name: Sales}}, {{name: Support}}, {{name: Interim, people: [{acme.alice.email}]}}]"
    status, said = apply(acme, tmp_path, renamed, "--prune")
    assert (status, "The rule “No temps” names “Temps”" in said) == (1, True), said
    assert refusal(run.call("search")) == DENIED

    ada.patch(f"/api/rules/{rule['id']}", json={"when": 'person.teams.exists(t, t.startsWith("Temp"))'})
    assert refusal(ada.patch(path, json={"name": "Interim"})) == IN_THE_WAY
    assert ada.patch(path, json={"name": "Temporary"}).is_success
    assert refusal(run.call("search")) == DENIED


def test_a_rule_follows_an_address_that_the_directory_changes(acme, ada):
    directory, old, new = (
        Directory(acme, acme.ada),
        f"a@{acme.organisation.slug}.example",
        f"b@{acme.organisation.slug}.example",
    )
    user = directory.add(old).raise_for_status().json()
    rule = add_rule(ada, "Not them", f'person.email == "{old}"')
    directory.patch(
        f"/Users/{user['id']}", {"op": "replace", "path": "emails", "value": [{"value": new}]}
    ).raise_for_status()
    assert ada.get(f"/api/rules/{rule['id']}").json()["when"] == f'person.email == "{new}"'


def test_a_pattern_with_the_team_on_its_other_side_is_in_the_way_too(acme, ada):
    add_rule(ada, "Neither", 'person.teams.exists(t, "Sales, Legal".contains(t))')
    assert refusal(ada.patch(f"/api/teams/{acme.sales.pk}", json={"name": "Revenue"})) == IN_THE_WAY


@pytest.mark.parametrize("teams", ["", "teams: [{name: Sales}]\n"])
def test_a_file_from_before_a_rename_does_not_undo_the_rule(acme, ada, run, tmp_path, teams):
    stale = f"{teams}rules: [{{name: No sales, effect: deny, when: '{SALES}'}}]"
    assert apply(acme, tmp_path, stale)[0] == 0
    ada.patch(f"/api/teams/{acme.sales.pk}", json={"name": "Revenue"}).raise_for_status()
    status, said = apply(acme, tmp_path, stale)
    assert (status, refusal(run.call("search"))) == (1, DENIED), said
    assert "names the team “Revenue”" in said
    assert apply(acme, tmp_path, stale, "--understood")[0] == 0


def test_a_rule_follows_its_front_end_unless_another_has_that_name(acme, ada, crm):
    def add(name):
        made = acme.session(acme.ada).post("/api/tokens", json={"kind": "vouch", "name": name, "agents": [agent]})
        return made.raise_for_status().json()

    def rename(name):
        return ada.patch(f"/api/tokens/{bot['id']}", json={"name": name})

    agent = acme.agent.slug
    bot = add("Chat bot")
    add_rule(ada, "Not from chat", 'run.front_end == "Chat bot"')
    run = open_run(acme.client(bot["token"]), person=acme.alice.email)
    rename("Helper").raise_for_status()
    assert refusal(run.call("search")) == DENIED
    add("Portal")
    assert refusal(rename("Portal")) == IN_THE_WAY
    add("Helper")
    assert refusal(rename("Old helper")) == IN_THE_WAY
