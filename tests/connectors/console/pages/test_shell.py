import html
import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.template import Context, Template
from django.template.loader import render_to_string
from django.utils import timezone

from connectors.console.pages.navigation import PLACES
from people.models import Person, Team
from people.notices import notify
from tests.connectors.console.pages.sample_pages import (
    URLS,
    sample_templates,  # noqa: F401
)

pytestmark = [pytest.mark.urls(URLS), pytest.mark.usefixtures("sample_templates")]

HTMX = {"HX-Request": "true"}
KEY = "marker-key-123"


def saved(tenant, name):
    with tenant.scope():
        return Team.objects.filter(name=name).exists()


def names(response):
    return re.findall(r"<td data-name>(.*?)<", response.text)


def test_a_visitor_is_sent_to_sign_in(acme):
    assert acme.client().get("/sample?q=a").headers["Location"] == "/accounts/login/?next=/sample%3Fq%3Da"
    polled = acme.client().get("/sample/new", headers={**HTMX, "Referer": f"{acme.url}/sample"})
    assert polled.headers["HX-Redirect"].endswith("/sample")


def test_a_user_with_no_organisation_is_told_so(acme):
    browser = acme.session(acme.sam)
    with acme.scope():
        Person.objects.filter(pk=acme.sam.pk).update(offboarded_at=timezone.now())
    response = browser.get("/sample")
    assert response.status_code == 403
    assert "You are not in an organisation" in response.text


@pytest.mark.parametrize(
    ("who", "more"),
    [
        ("alice", ""),
        ("max", "/connectors /agents"),
        ("ada", "/connectors /agents /models /rules /people /teams /tokens /usage /destinations /organisation"),
    ],
)
def test_the_sidebar_lists_what_a_role_may_open(acme, who, more):
    response = acme.session(getattr(acme, who)).get("/sample")
    listed = set(re.findall(r'<li><a href="(.*?)"', response.text))
    assert listed == {"/", "/ask", "/approvals", "/inbox", "/my-agents", "/audit", "/profile", *more.split()}
    assert "no-store" in response.headers["Cache-Control"]


def test_the_sidebar_counts_only_my_unread_notices(acme):
    with acme.scope():
        notify([acme.ada, acme.ben], "sample", "One")
        notify([acme.ada], "sample", "Two")
        acme.ada.notices.update(read_at=timezone.now())
        notify([acme.ada], "sample", "Three")
    assert 'id="inbox-badge" class="pb-count">1<' in acme.session(acme.ada).get("/sample").text


def test_a_refusal_is_a_page_with_its_reason(acme, globex):
    refused = acme.session(acme.ben).post("/sample/act", data={"name": "x"})
    assert (refused.status_code, "Only an admin can press this." in refused.text) == (403, True)
    assert acme.session(acme.ada).get(f"/sample/people/{acme.ben.pk}").status_code == 200
    assert acme.session(acme.ada).get(f"/sample/people/{globex.gus.pk}").status_code == 404


def test_a_refused_form_keeps_what_was_typed_but_not_the_key(acme):
    response = acme.session(acme.ada).post("/sample/new", data={"name": "taken", "key": KEY, "tools": ["3"]})
    assert response.status_code == 400
    assert re.search(r'value="taken"[^>]*aria-describedby="id_name_helptext id_name_error"', response.text)
    assert 'id="id_name_error"><div>That name is taken.' in response.text
    assert "So is its slug." in response.text
    assert re.search(r'value="3"[^>]* checked', response.text)
    assert KEY not in response.text
    assert "Use what I typed before" in response.text


def test_a_stale_sign_in_is_confirmed_without_keeping_the_post(acme):
    browser = acme.session(acme.ada, recent=False)
    elsewhere = {"Referer": "https://elsewhere.example/"}
    response = browser.post("/sample/new", data={"name": "new", "key": KEY}, headers=elsewhere)
    assert response.headers["Location"] == "/accounts/reauthenticate/?next=/sample/new"
    assert KEY not in str(Session.objects.get(pk=browser.cookies["sessionid"]).get_decoded())
    assert not saved(acme, "new")
    assert browser.get("/sample/guarded").headers["Location"] == "/accounts/reauthenticate/?next=/sample/guarded"


@pytest.mark.parametrize("path", ["/sample/new", "/sample/act"])
def test_the_shared_key_warning_waits_for_an_admin(acme, path):
    browser = acme.session(acme.ada)
    warned = browser.post(path, data={"name": "wide"})
    assert warned.status_code == 409
    assert all(part in warned.text for part in ("Everyone will see", 'name="understood"', 'value="wide"'))
    assert not saved(acme, "wide")
    assert browser.post(path, data={"name": "wide", "understood": "on"}).status_code == 302
    assert saved(acme, "wide")


def test_a_manager_gets_the_warning_without_the_box(acme):
    warned = acme.session(acme.max).post("/sample/new", data={"name": "wide"})
    assert "Only an admin can accept this" in warned.text
    assert 'name="understood"' not in warned.text


def test_a_button_that_fails_says_why_on_the_page_it_was_on(acme):
    browser = acme.session(acme.ada)
    data, headers = {"name": "busy", "came_from": "//elsewhere.example"}, {"Referer": f"{acme.url}/sample?q=a"}
    response = browser.post("/sample/act", data=data, headers=headers, follow_redirects=True)
    assert response.url == f"{acme.url}/sample?q=a"
    assert "It is in use." in response.text


def test_htmx_gets_only_the_fragment_it_targets(acme):
    response = acme.session(acme.ada).get("/sample?q=+BEN+", headers={**HTMX, "HX-Target": "results"})
    assert names(response) == ["Ben"]
    assert response.text.strip().startswith("<section")


@pytest.mark.parametrize("start", ["?q=", "?newest=1", "?page=-1", "?page=" + "9" * 30, "?page=²"])
def test_the_pager_reaches_every_row_once(acme, start):
    browser = acme.session(acme.ada)
    first = browser.get(f"/sample{start}")
    second = browser.get("/sample" + html.unescape(re.search(r'href="(\S*)" rel="next"', first.text)[1]))
    assert sorted(names(first) + names(second)) == ["Ada", "Alice", "Ben", "Max", "Sam"]
    assert 'rel="next"' not in second.text
    assert 'rel="prev"' in second.text


def test_dead_ends_offer_a_way_on(acme):
    stale = acme.session(acme.ada).post("/sample/act", headers={"X-CSRFToken": "d" * 32})
    assert (stale.status_code, "That page was out of date" in stale.text) == (403, True)
    pages = [stale.text, acme.client().get("/nowhere").text, *map(render_to_string, ["400.html", "500.html"])]
    assert all("Go to the home page" in page for page in pages)


@pytest.mark.parametrize(
    "piece",
    [
        "{% card x subtitle=x id=x %}{{ x }}{% endcard %}",
        "{% alert title=x %}{% endalert %}{% empty_state x x %}{% endempty_state %}{% table x %}{% endtable %}",
        "{% badge x %}{% status x %}{% avatar x %}{% back x x %}{% tab x x current=True %}{% step x x %}",
        "{% secret x x %}{% post_button x x confirm=x about=x name=x %}{% fact x %}{% endfact %}",
        "{% capture as y %}{{ x }}{% endcapture %}{{ y }}",
    ],
)
def test_text_stays_text_in_the_kit(piece):
    drawn = Template("{% load kit %}" + piece).render(Context({"x": '"><script>'}))
    assert "&quot;&gt;&lt;script&gt;" in drawn
    assert "<script" not in drawn


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-5, "just now"),
        (-7300, "2\xa0hours ago"),
        (30, "in under a minute"),
        (1200, "in 20\xa0minutes"),
        (90000, "in 25\xa0hours"),
        (7 * 86400, "in 7\xa0days"),
        (90 * 86400, "in 90\xa0days"),
        (-1090 * 86400, "3\xa0years ago"),
    ],
)
def test_times_are_relative(seconds, text):
    moment = timezone.now() + timedelta(seconds=seconds)
    drawn = Template("{% load kit %}{% when moment %}").render(Context({"moment": moment}))
    assert f'{moment:%H:%M:%S} UTC">{text}</time>' in drawn


def test_every_icon_in_use_is_in_the_sprite():
    folder = settings.BASE_DIR / "templates"
    used = {place.icon for places in PLACES.values() for place in places}
    for template in folder.rglob("*.html"):
        used.update(re.findall(r'\bicon[ =]"([\w-]+)"', template.read_text()))
    sprite = (folder / "static/vendor/tabler-icons/sprite.svg").read_text()
    assert used - set(re.findall(r'id="(.*?)"', sprite)) == set()


def test_the_sign_in_page_keeps_its_labels_after_a_wrong_password(acme, client):
    refused = client.post("/accounts/login/", {"login": acme.ada.email, "password": "mistyped"})
    assert "Remember me" in refused.text
