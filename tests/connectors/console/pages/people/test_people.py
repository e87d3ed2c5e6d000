from people.models import Person
from tests.people.browsing import NEW_PASSWORD, new_address, reset_link, submit
from tests.support.ask import words_in


def test_demoting_an_admin_says_that_their_invitations_go(acme):
    with acme.scope():
        Person.objects.filter(pk=acme.ben.pk).update(role="admin")
    acme.session(acme.ben).post("/api/invitations", json={"email": new_address()}).raise_for_status()
    ada, page = acme.session(acme.ada), f"/people/{acme.ben.pk}"
    assert "also revokes their 1 open invitation," in words_in(ada.get(page).text)
    saved = ada.post(page, data={"name": "Ben", "role": "member"}, follow_redirects=True)
    assert "Revoked 1 open invitation from Ben." in saved.text


def test_a_password_reset_ends_with_a_way_to_sign_in(acme):
    browser = acme.client()
    link = reset_link(browser, acme.ben.email)
    changed = submit(browser, link, password1=NEW_PASSWORD, password2=NEW_PASSWORD)
    for page in (changed.headers["Location"], link):
        assert 'href="/accounts/login/">Sign in</a>' in browser.get(page, follow_redirects=True).text
