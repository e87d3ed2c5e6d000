from datetime import timedelta

from django.utils import timezone

from connectors.console.audit.programs import programs_behind
from people import tasks
from people.actions import tokens
from people.models import Invitation, Token
from people.principal import Principal


def test_what_ended_a_month_ago_is_deleted_and_the_audit_log_still_names_it(acme):
    now, ada = timezone.now(), acme.session(acme.ada)
    for email in ("old@sample.example", "recent@sample.example"):
        assert ada.post("/api/invitations", json={"email": email}).status_code == 201
    with acme.scope():
        by = Principal.of_operator(acme.organisation, "operator", "cli")
        names = ("expired", "revoked", "recent", "working")
        made = {name: tokens.create_person_token(name, by=by, person=acme.alice).token.pk for name in names}
        Token.objects.filter(name="expired").update(expires_at=now - timedelta(days=31))
        Token.objects.filter(name="revoked").update(revoked_at=now - timedelta(days=31))
        Token.objects.filter(name="recent").update(expires_at=now - timedelta(days=29))
        for email, days in (("old@sample.example", 31), ("recent@sample.example", 29)):
            Invitation.objects.filter(email=email).update(expires_at=now - timedelta(days=days))

    tasks.forget_ended_credentials()

    with acme.scope():
        assert {token.name for token in Token.objects.filter(name__in=names)} == {"recent", "working"}
        assert [invitation.email for invitation in Invitation.objects.all()] == ["recent@sample.example"]
        assert sorted(programs_behind(made.values(), by=by).values()) == sorted(names)
        assert programs_behind(made.values(), by=acme.principal(acme.ben)) == {}
