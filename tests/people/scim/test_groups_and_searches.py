import random

from tests.support.sso import GROUP, PATCH, USER, newcomer


def test_groups_as_entra_and_okta_send_them(acme, directory):
    alice, ben, sam = (directory.id_of(it.email) for it in (acme.alice, acme.ben, acme.sam))
    body = {
        "schemas": [GROUP],
        "displayName": "Équipe",
        "externalId": "G-1",
        "members": [{"value": alice, "display": "A"}],
    }
    id, admin = directory.http.post("/Groups", json=body).raise_for_status().json()["id"], acme.api(acme.ada)
    path = f"/Groups/{id}"

    def after(*operations):
        assert (reply := directory.patch(path, *operations)).status_code == 204, reply.text
        return {email.partition("@")[0] for email in admin.get(f"/api/teams/{id}").json()["people"]}

    both = [{"$ref": None, "value": ben}, {"value": sam, "display": acme.sam.email}]
    assert after({"op": "Add", "path": "members", "value": both}) == {"alice", "ben", "sam"}
    assert after({"op": "Remove", "path": "members", "value": both[:1]}) == {"alice", "sam"}
    assert after({"op": "remove", "path": f'members[value eq "{ben}"]'}) == {"alice", "sam"}
    assert after(
        {"op": "remove", "path": f'members[value eq "{alice}"]'}, {"op": "add", "path": "members", "value": both}
    ) == {"ben", "sam"}
    assert after({"op": "remove", "path": "members", "value": both[1:]}) == {"ben"}
    assert after({"op": "remove", "path": "members", "value": []}) == {"ben"}
    assert after({"op": "replace", "path": "members", "value": [{"value": alice}]}) == {"alice"}
    assert after({"op": "replace", "value": {"id": id, "displayName": "Équipe B"}}) == {"alice"}
    (found,) = directory.find('displayName eq "équipe b"', "Groups", excludedAttributes="members")
    assert (found["externalId"], "members" in found) == ("G-1", False)
    assert directory.find(f'id eq "{id}" and members[value eq "{alice}"]', "Groups")
    assert not directory.find(f'id eq "{id}" and members eq "{ben}"', "Groups")

    directory.set_active(alice, False).raise_for_status()
    assert after({"op": "remove", "path": f'members[value eq "{alice}"]'}) == set()
    directory.set_active(alice, True).raise_for_status()
    assert admin.get(f"/api/people/{acme.alice.email}").json()["teams"] == ["Sales"]

    rename = {"op": "replace", "path": "displayName", "value": "Lost"}
    assert directory.patch(path, rename, {"op": "add", "path": "members", "value": [{"value": "x"}]}).status_code == 400
    assert directory.http.get(path).json()["displayName"] == "Équipe B"
    assert directory.http.post("/Groups", json={**body, "displayName": "sales"}).json()["scimType"] == "uniqueness"
    assert "still has agents" in directory.http.delete(f"/Groups/{acme.sales.pk}").json()["detail"]
    assert (directory.http.delete(path).status_code, admin.get(f"/api/teams/{id}").status_code) == (204, 404)


def test_filters_and_pages(directory):
    def page(**asked):
        listed = directory.http.get("/Users", params=asked).raise_for_status().json()
        return listed["totalResults"], [user["displayName"] for user in listed["Resources"]]

    total, names = page()
    assert (total, sorted(names)) == (5, ["Ada", "Alice", "Ben", "Max", "Sam"])
    assert [page(startIndex=first, count=2)[1] for first in (1, 3, 5, 10**30)] == [names[:2], names[2:4], names[4:], []]
    assert (page(count=0), page(startIndex=-1, count=10**30)) == ((5, []), (5, names))
    assert page(filter='userName sw "A" and not (displayName co "li")') == (1, ["Ada"])
    assert page(filter='displayName eq "ben" or userName eq "nobody"') == (1, ["Ben"])
    assert page(filter='active eq true and meta.created gt "2020-01-01T00:00:00Z"', startIndex=5) == (5, names[4:])
    for filter in ("userName eq", "active gt true", "(" * 400 + "id pr" + ")" * 400, "id pr or " * 200 + "id pr"):
        assert directory.http.get("/Users", params={"filter": filter}).json()["scimType"] == "invalidFilter"
    everything = directory.http.post("/.search", json={"startIndex": 5, "count": 2}).json()
    assert (everything["totalResults"], [it["schemas"] for it in everything["Resources"]]) == (7, [[USER], [GROUP]])


def test_odd_input_gets_a_scim_error_and_never_a_500(acme, directory):
    dice, user = random.Random(1), f"/Users/{directory.add(newcomer()).json()['id']}"
    values = [None, "", " ", "\0", "x" * 300, 7, True, [], {}, [None], [7], [{}], [{"value": "\0"}], {"givenName": []}]
    names = ["userName", "emails", "name", "active", "externalId", "displayName", "members", "id", "meta", "schemas"]
    paths = [
        *names,
        "",
        "a[",
        'members[value eq "\\u0000"]',
        "emails[" * 300,
        "emails[" + "not (" * 400 + "type pr" + ")" * 400 + "]",
    ]
    statuses = set()
    for _ in range(40):
        target, odd = dice.choice([user, f"/Groups/{acme.support.pk}"]), {dice.choice(names): dice.choice(values)}
        operation = {
            "op": dice.choice(["add", "replace", "remove"]),
            "path": dice.choice(paths),
            "value": dice.choice(values),
        }
        whole = {"schemas": [USER if target == user else GROUP], "userName": newcomer(), "displayName": "A", **odd}
        for reply in (
            directory.http.patch(target, json={"schemas": [PATCH], "Operations": [operation]}),
            directory.http.put(target, json=whole),
            directory.http.post(
                "/.search", json={dice.choice(["filter", "count", "attributes"]): dice.choice(values + paths)}
            ),
        ):
            assert reply.is_success or (reply.is_client_error and reply.json()["detail"]), reply.request.content
            statuses.add(reply.status_code)
    assert {200, 400} <= statuses


def test_a_filter_on_what_is_not_kept_finds_nothing(acme, directory):
    alice = directory.id_of(acme.alice.email)
    for attribute in ("manager", "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User:manager", "name.other"):
        assert directory.find(f'id eq "{alice}" and {attribute} eq "{alice}"', attributes="id") == []
    assert len(directory.find(f'id eq "{alice}" or phoneNumbers[type eq "work"].value eq "1"')) == 1
    assert directory.http.post("/.search", json={"Filter": "title pr"}).json()["totalResults"] == 0


def test_a_groups_name_reads_back_as_it_was_sent(acme, directory):
    def add(name):
        return directory.http.post("/Groups", json={"schemas": [GROUP], "displayName": name})

    admin, names = acme.api(acme.ada), ["EU  Sales", "EU Sales", " Sales", "x" * 255 + "a", "x" * 255 + "b"]
    ids = [add(name).raise_for_status().json()["id"] for name in names]
    for id, name in zip(ids, names, strict=True):
        found = directory.find(f'displayName eq "{name}"', "Groups")
        assert [(it["id"], it["displayName"], "externalId" in it) for it in found] == [(id, name, False)]
    assert [add(name).status_code for name in ("eu  sales", names[3], "x" * 257, " ")] == [409, 409, 400, 400]
    path, team = f"/Groups/{ids[0]}", f"/api/teams/{ids[0]}"
    directory.patch(path, {"op": "Replace", "path": "displayName", "value": "US  Sales"}).raise_for_status()
    assert (directory.http.get(path).json()["displayName"], admin.get(team).json()["name"]) == ("US  Sales", "US Sales")
    admin.patch(team, json={"name": "Renamed"}).raise_for_status()
    assert directory.http.get(path).json()["displayName"] == "Renamed"
