import random

ATTRIBUTES = [
    "userName",
    "id",
    "externalId",
    "active",
    "emails",
    "emails.value",
    "name",
    "meta.created",
    "members",
    "x",
]
OPERATORS = ["eq", "ne", "co", "sw", "gt", "le", "EQ"]
VALUES = ['"a"', '""', '"\\u0000"', '"\\ud800"', '"\\x"', '"2030-01-01T00:00:00"', "true", "null", "1e999", "9" * 400]


def made_up(chance, depth=2):
    attribute = chance.choice(ATTRIBUTES)
    if not depth or chance.random() < 0.5:
        return chance.choice(
            [f"{attribute} pr", *[f"{attribute} {chance.choice(OPERATORS)} {chance.choice(VALUES)}"] * 5]
        )
    left, right = made_up(chance, depth - 1), made_up(chance, depth - 1)
    return chance.choice([f"{left} and {right}", f"({left}) or {right}", f"not ({left})", f"{attribute}[{left}]"])


def test_any_filter_gives_a_list_or_a_scim_error(directory):
    chance, statuses = random.Random(1), set()
    for _ in range(150):
        reply = directory.http.get(chance.choice(["/Users", "/Groups"]), params={"filter": made_up(chance)})
        assert reply.status_code in (200, 400), reply.request.url
        assert reply.is_success or reply.json()["detail"]
        statuses.add(reply.status_code)
    assert statuses == {200, 400}
