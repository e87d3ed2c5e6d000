import pytest
from django.apps import apps

from audit import retention
from audit.models import Event
from people.actions.people import add_person
from people.errors import Conflict
from people.models import Organisation, User
from people.principal import Principal
from people.scope import all_tenants
from tests.connectors.console.operators.commands import patchbay
from tests.connectors.registry.oauth.signing_in import live
from tests.fakes.oauth import ProtectedMcp
from tests.guarantees.world import everything_in
from vault.models import Revocation


def tables_that_hold(text):
    found = set()
    with all_tenants():
        for model in apps.get_models():
            for field in model._meta.concrete_fields:
                column = f"{field.attname}__contains"
                is_text = field.get_internal_type() in ("CharField", "TextField", "SlugField")
                lookup = {column: text} if is_text else {field.attname: text} if field.name == "organisation" else None
                if lookup and model._base_manager.filter(**lookup).exists():
                    found.add(model._meta.label)
    return found


def test_a_purge_leaves_only_a_signed_trace_and_touches_nobody_else(acme, globex, names, tmp_path):
    id, slug, token = acme.organisation.pk, acme.organisation.slug, acme.api(acme.alice)
    add_person(acme.ben.user, by=Principal.of_system(globex.organisation))
    (tmp_path / "kept").write_text(patchbay("audit", "checkpoint", "--organisation", slug)[1])
    ours, theirs = everything_in(acme), everything_in(globex)
    status, printed = patchbay("purge", slug)
    assert (status, "in no other: 4." in printed, everything_in(acme)) == (1, True, ours)

    assert patchbay("purge", f" {slug.upper()} ", "--yes")[0] == 0
    assert tables_that_hold(id) == {"audit.Chain", "audit.Checkpoint", "audit.Event", "audit.Unchained"}
    assert [(event.type, event.actor_kind) for event in acme.events()] == [("organisation_purged", "operator")]
    assert [user.email for user in User.objects.filter(email__contains=slug)] == [acme.ben.email]
    assert not tables_that_hold(acme.alice.email)
    assert everything_in(globex) == theirs
    assert token.get("/api/me").status_code == 401
    assert patchbay("audit", "verify", "--organisation", id, "--checkpoints", tmp_path / "kept")[0] == 0
    assert "No organisation has" in patchbay("purge", slug, "--yes")[1]


def test_a_purge_that_was_stopped_is_finished_by_id(acme, monkeypatch):
    id = acme.organisation.pk
    with monkeypatch.context() as patch:
        patch.setattr(retention, "_delete", lambda ids: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            patchbay("purge", acme.organisation.slug, "--yes")
    assert not Organisation.objects.filter(pk=id).exists()
    assert patchbay("purge", id, "--yes")[0] == 0
    assert Event.objects.of(id).count() == 1
    assert patchbay("audit", "verify", "--organisation", id)[0] == 0


def test_a_purge_waits_for_grants_to_be_revoked_unless_told_not_to(acme):
    id = acme.organisation.pk
    with ProtectedMcp() as service:
        live(acme.session(acme.ada), service.url)
    with pytest.raises(Conflict, match="grants of acme-crm are not yet revoked"):
        patchbay("purge", id, "--yes")
    assert Revocation.objects.filter(organisation_id=id).count() == 1
    assert patchbay("purge", id, "--yes", "--abandon-revocations")[0] == 0
    assert not Revocation.objects.filter(organisation_id=id).exists()
