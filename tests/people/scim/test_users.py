from people.models import Person
from tests.fakes.mcp import FakeMcp, tool
from tests.people.browsing import sign_in, who
from tests.support.agents import open_run, refusal
from tests.support.connectors import add_connector
from tests.support.sso import USER, Directory, newcomer
from vault.models import Key

ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


def person(tenant, email):
    with tenant.scope():
        return Person.objects.filter(email=email, offboarded_at=None).first()


def test_a_deactivated_persons_next_call_is_refused(acme, directory):
    with FakeMcp([tool("find")]) as fake:
        connector, browser = add_connector(acme, fake.url, key_mode="both"), acme.session(acme.alice)
        browser.put(f"/api/me/connector-keys/{connector.slug}", json={"key": "key-alice"}).raise_for_status()
        token = acme.api(acme.alice)
        run = open_run(token, acme.agent.slug).with_own_token(acme)
        assert run.call("find", connector=connector.slug).status_code == 200
        id = directory.id_of(acme.alice.email)
        assert (
            directory.patch(f"/Users/{id}", {"op": "Replace", "path": "active", "value": "False"}).json()["active"]
            is False
        )
        assert refusal(run.call("find", connector=connector.slug)) == (403, "run_ended")
        assert (len(fake.calls), who(browser), who(token)) == (1, None, None)
    with acme.scope():
        assert not Key.objects.filter(person=acme.alice).exists()
    (event,) = acme.events("person_offboarded")
    assert (event.actor_kind, event.actor, event.door) == ("directory", "Directory", "scim")

    assert directory.set_active(id, True).json()["active"] is True
    back = sign_in(acme, acme.alice.email).get("/api/me").json()["person"]
    assert (back["id"] != acme.alice.pk, back["teams"], who(token)) == (True, ["Sales"], None)


def test_as_entra_sends_it(acme, directory):
    typo, email = newcomer(), newcomer()
    extras = {
        "schemas": [USER, ENTERPRISE],
        "meta": {"resourceType": "User"},
        "roles": [],
        ENTERPRISE: {"department": "A"},
    }
    made = directory.add(
        typo.upper(), externalId="E-1", active=True, name={"givenName": "A", "familyName": "B"}, **extras
    )
    path = f"/Users/{made.json()['id']}"
    assert (made.status_code, made.headers["location"].endswith(path), person(acme, typo).name) == (201, True, "A B")
    directory.patch(
        path,
        {"op": "Replace", "path": 'emails[type eq "work"].value', "value": email},
        {"op": "Add", "path": 'emails[type eq "home"].value', "value": "home@sample.example"},
        {"op": "Add", "path": 'phoneNumbers[type eq "mobile"].value', "value": "1"},
        {"op": "Replace", "path": "name.familyName", "value": "C"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": "other"},
        {"op": "replace", "value": {"name.givenName": "D", f"{ENTERPRISE}:employeeNumber": "2", "userName": email}},
    ).raise_for_status()
    assert (person(acme, typo), person(acme, email).name) == (None, "D C")
    for filter in (
        f'emails[type eq "work"].value eq "{email}"',
        'externalId eq "E-1"',
        f'USERNAME eq "{email.upper()}"',
    ):
        assert [user["id"] for user in directory.find(filter, aadOptscim062020="")] == [made.json()["id"]]
    assert directory.http.delete(path).status_code == 204
    assert (directory.http.get(path).status_code, person(acme, email)) == (404, None)
    assert directory.add(email).status_code == 201


def test_a_member_whose_upn_is_not_their_address_is_adopted_once(acme, directory):
    def add(user_name, email, **more):
        return directory.add(user_name, emails=[{"primary": True, "type": "work", "value": email}], **more)

    upn, browser = "A.Lice@tenant.example", acme.session(acme.alice)
    assert directory.find(f'userName eq "{upn}"') == []
    made = add(upn, acme.alice.email.upper())
    id = made.json()["id"]
    assert (made.status_code, made.json()["userName"], directory.id_of(upn)) == (201, upn, id)
    assert add("other@tenant.example", acme.alice.email).json()["scimType"] == "uniqueness"
    directory.patch(f"/Users/{id}", {"op": "Replace", "path": 'emails[type eq "work"].value', "value": newcomer()})
    kept = person(acme, acme.alice.email)
    assert (kept.pk, kept.user_id, who(browser)) == (acme.alice.pk, acme.alice.user_id, acme.alice.email)
    directory.set_active(id, False).raise_for_status()
    assert (person(acme, acme.alice.email), who(browser)) == (None, None)

    assert add("ada@tenant.example", acme.ada.email, active=False).status_code == 409
    acme.session(acme.ada).delete(f"/api/people/{acme.ben.pk}").raise_for_status()
    assert (add("ben@tenant.example", acme.ben.email).status_code, person(acme, acme.ben.email)) == (409, None)


def test_as_okta_sends_it(acme, directory):
    email = newcomer()
    assert directory.find(f'userName eq "{email}"', startIndex=1, count=100) == []
    emails = [{"primary": True, "value": email, "type": "work"}]
    user = directory.add(email, emails=emails, locale="en-US", groups=[], password="sample", active=True).json()
    path, again = f"/Users/{user['id']}", directory.add(email.upper())
    assert (again.status_code, again.json()["scimType"]) == (409, "uniqueness")
    directory.http.put(
        path, json={**user, "name": {"givenName": "A", "middleName": "", "familyName": "B"}}
    ).raise_for_status()
    directory.patch(path, {"op": "replace", "value": {"password": "sample"}}).raise_for_status()
    assert person(acme, email).name == "A B"
    assert directory.http.put(path, json={**user, "active": False}).json()["active"] is False
    assert directory.http.put(path, json={**user, "active": None}).json()["active"] is False
    assert person(acme, email) is None


def test_it_cannot_promote_or_undo_an_admins_decision(acme, directory):
    admin, email = acme.session(acme.ada), newcomer()
    admin.post("/api/invitations", json={"emails": [email], "role": "admin"}).raise_for_status()
    id = directory.add(email, role="admin", roles=[{"value": "admin"}], userType="admin", auditor=True).json()["id"]
    directory.patch(f"/Users/{id}", {"op": "replace", "value": {"role": "admin"}}).raise_for_status()
    made = person(acme, email)
    assert (made.role, made.auditor, made.roles) == ("member", False, [])
    assert admin.get("/api/invitations").json()["results"] == []

    last_admin = directory.id_of(acme.ada.email)
    assert directory.set_active(last_admin, False).status_code == 409
    assert directory.http.delete(f"/Users/{last_admin}").status_code == 409
    admin.patch(f"/api/people/{made.pk}", json={"role": "admin"}).raise_for_status()
    assert [directory.set_active(id, active).status_code for active in (False, True)] == [200, 200]
    assert person(acme, email).role == "member"

    admin.delete(f"/api/people/{person(acme, email).pk}").raise_for_status()
    assert [directory.set_active(id, active).status_code for active in (True, False, True)] == [409, 200, 409]
    assert person(acme, email) is None


def test_it_learns_nothing_of_another_organisation(acme, globex, directory):
    theirs = Directory(globex, globex.gus)
    gus = theirs.id_of(globex.gus.email)
    assert directory.find(f'userName eq "{globex.gus.email}"') == []
    assert directory.set_active(gus, False).status_code == directory.http.delete(f"/Users/{gus}").status_code == 404
    assert theirs.http.get(f"/Groups/{acme.sales.pk}").status_code == 404
    known, unknown = (directory.add(email) for email in (globex.gus.email, newcomer()))
    assert (known.status_code, known.json().keys()) == (201, unknown.json().keys())
    assert "Gus" not in known.text
    assert directory.set_active(known.json()["id"], False).status_code == 200
    assert sign_in(globex, globex.gus.email).get("/api/organisation").json()["name"] == "Globex"


def test_its_token_works_here_only_and_no_other_does(acme, directory):
    own, admin = acme.client(directory.token["token"]), acme.session(acme.ada)
    door = f"/mcp/{acme.organisation.slug}/{acme.agent.slug}"
    for reply in (own.get("/api/people"), own.post("/api/runs", json={}), own.post(door, json={})):
        assert reply.status_code == 401
    for other in (acme.client(), admin, acme.api(acme.ada)):
        assert other.get("/scim/v2/Users").status_code == 401
    assert own.get("/scim/v2/Users").headers["content-type"] == "application/scim+json"
    assert admin.get("/api/scim-tokens").json()["results"][0]["used_at"]

    admin.patch(f"/api/people/{acme.ben.pk}", json={"role": "admin"}).raise_for_status()
    directory.set_active(directory.id_of(acme.ada.email), False).raise_for_status()
    heir = acme.session(acme.ben)
    assert "made SCIM tokens that still work" in heir.get("/api/inbox").text
    heir.delete(f"/api/scim-tokens/{directory.token['id']}").raise_for_status()
    assert own.get("/scim/v2/Users").status_code == 401
