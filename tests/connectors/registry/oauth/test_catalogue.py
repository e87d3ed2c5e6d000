"""The catalogue's entries are valid, and fill in the wizard."""

import re
from dataclasses import replace
from typing import get_args, get_type_hints

from connectors.registry import catalogue
from connectors.registry.connector_settings import check_endpoint, clean_settings
from connectors.registry.models import Connection
from connectors.upstream.http.address import check_address
from connectors.upstream.source import EgressPolicy
from tests.fakes.mcp import FakeMcp


def test_every_entry_is_one_that_the_wizard_would_take_as_it_is():
    entries = catalogue.entries().values()
    assert len({entry.address for entry in entries}) == len({entry.name for entry in entries}) == len(entries) > 10
    for entry in entries:
        endpoint = {"address": entry.address, "key_format": entry.key_format, "key_prefix": entry.key_prefix}
        assert clean_settings({"name": entry.name, **endpoint}, "mcp") == {"name": entry.name, **endpoint}, entry.slug
        check_address(entry.address, EgressPolicy())
        check_endpoint(Connection(**endpoint))
        assert entry.oauth in get_args(get_type_hints(catalogue.CatalogueEntry)["oauth"]), entry.slug
        assert bool(entry.key) == (entry.key_format != "none"), entry.slug
        assert entry.source, entry.slug
        assert isinstance(entry.tried, bool), entry.slug
        assert re.fullmatch("[a-z-]+", entry.slug)


def test_an_entry_fills_in_the_first_two_steps(ada, monkeypatch):
    with FakeMcp(key="some-key") as fake:
        entry = replace(catalogue.entries()["sentry"], address=fake.url, oauth="")
        monkeypatch.setitem(catalogue.entries(), "sentry", entry)
        assert 'href="?server=sentry"' in ada.get("/connectors/new").text
        first = ada.get("/connectors/new?server=sentry").text
        assert f'value="{fake.url}"' in first
        assert "have not been tried" in first
        second = ada.post("/connectors/new", data={"name": "Sentry", "address": fake.url}, follow_redirects=True).text
    assert re.search(r'value="prefix"[^>]* checked', second)
    assert 'value="Sentry-Bearer"' in second
