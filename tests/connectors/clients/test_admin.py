from connectors.clients.models import Consent, Credential
from people.admin_site.rows import address
from people.models import User


def test_an_operator_sees_consents_and_credentials_but_no_hash(acme, globex, app):
    app.sign_in(acme.alice)
    User.objects.filter(pk=globex.gus.user_id).update(is_staff=True)
    operator = globex.session(globex.gus)
    with acme.scope():
        rows, hashes = (
            [Consent.objects.get(), *Credential.objects.all()],
            [*Credential.objects.values_list("hash", flat=True)],
        )
    for row in rows:
        for path in (address(type(row), "changelist"), address(type(row), "change", row.pk)):
            page = operator.get(path, params={"q": row.pk}).raise_for_status()
            assert not any(hash in page.text for hash in hashes)
