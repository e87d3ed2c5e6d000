"""Every entry of the table of settings reaches the pages, the API, set-up files, permissions and the admin site."""

from django.contrib import admin

from connectors.console.api.connectors.connector_shapes import ConnectorSettingsSerializer
from connectors.console.setup_files.connectors import Connectors
from connectors.registry.connector_settings import ENDPOINT_SETTINGS, SETTINGS, Holds, Manager
from connectors.registry.models import Connection, Connector
from tests.connectors.console.pages.connectors.browsing import CRM, visit
from tests.support.connectors import add_connector

SAMPLES = {Holds.SWITCH: True, Holds.COUNT: 7, Holds.SECONDS: 7.0, Holds.NOTE: "Seven", Holds.LINE: "Seven"}
NOT_SETTINGS = {"id", "organisation", "connection", "slug", "state", "source_settings", "paused_by", "paused_at"}


def test_the_table_and_the_models_agree():
    own = {name for name, setting in SETTINGS.items() if setting.clean and not setting.source}
    columns = {field.name for model in (Connector, Connection) for field in model._meta.fields}
    assert columns - NOT_SETTINGS - {"created_by", "created_at", "sealed_values"} == own


def test_each_setting_has_its_api_field_set_up_key_and_admin_column():
    in_api, in_admin = ConnectorSettingsSerializer().fields, admin.site._registry[Connector].details
    for name, setting in SETTINGS.items():
        assert (name in in_api) == (setting.holds is not Holds.ROW), name
        assert (name in Connectors.fields) == (setting.holds not in (Holds.ROW, Holds.KEY)), name
        if setting.holds in SAMPLES.keys() - {Holds.NOTE} and not setting.source and name not in ENDPOINT_SETTINGS:
            assert name in in_admin


def test_each_setting_is_on_the_page_and_set_only_by_those_who_may(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    with acme.scope():
        Connector.objects.update(created_by=acme.max)
    ada, manager = acme.session(acme.ada), acme.session(acme.max)
    page, managers_page = visit(ada, f"{CRM}/settings"), visit(manager, f"{CRM}/settings")
    for name, setting in SETTINGS.items():
        if setting.label and not setting.source:
            assert setting.label in page.text, name
            assert (name in managers_page.form("_baseline")["fields"]) == (setting.manager is Manager.ALWAYS), name
    wanted = {name: SAMPLES[setting.holds] for name, setting in SETTINGS.items() if setting.card}
    assert page.send(ada, "_baseline", **{name: str(value) for name, value in wanted.items()}).status == 200
    assert ada.get(f"/api{CRM}").json().items() >= wanted.items()
    for name, value in wanted.items():
        reply = manager.patch(f"/api{CRM}", json={name: False if value is True else value * 2})
        if SETTINGS[name].manager is Manager.ALWAYS:
            assert reply.json()[name] == value * 2
        else:
            assert (reply.status_code, SETTINGS[name].what in reply.json()["message"]) == (403, True)
