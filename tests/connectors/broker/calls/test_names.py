import re

from hypothesis import given
from hypothesis import strategies as st

from connectors.broker.names import full_name, model_name
from tests.connectors.registry.samples import seeded


def test_ordinary_names_read_plainly():
    assert full_name("acme-crm", "search_leads") == "conn.acme-crm.search_leads"
    assert model_name("acme-crm", "search_leads") == "acme-crm__search_leads"
    assert model_name("1password", "list") == "_1password__list"
    assert model_name("café", "leads.find").startswith("cafe_leads_find_")


def test_long_names_that_differ_at_the_end_stay_distinct():
    slug = "a-connector-with-a-very-long-name-indeed"
    assert model_name(slug, "x" * 69 + "a") != model_name(slug, "x" * 69 + "b")


slugs = st.lists(st.text("ab1é客", min_size=1, max_size=30), min_size=1, max_size=3).map("-".join)


@seeded
@given(st.sets(st.tuples(slugs, st.text("aA_.-", min_size=1, max_size=128)), max_size=8))
def test_names_fit_model_apis_and_never_collide(pairs):
    pairs |= {(slug, tool.replace(".", "_")) for slug, tool in pairs}
    pairs |= {(slug, model_name(slug, tool).partition("_")[2]) for slug, tool in pairs}
    names = {model_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,49}", name) for name in names)
