"""Walks every form and button: stale, refused, sent after a new sign-in, and sent twice."""

import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.urls import resolve

from audit.models import Event
from connectors.console.pages.base import ActionView
from connectors.toolsets.actions import create_toolset
from connectors.toolsets.models import Toolset
from people.admin_site.operations import AddingAdmin
from people.admin_site.rows import address
from people.models import Revision, User
from tests.connectors.console.pages.connectors.browsing import Page, visit
from tests.connectors.console.pages.connectors.test_wizard import to_step_five
from tests.guarantees.forms import ADMIN_FORMS, DRAFT_FORMS, FORMS, NOT_WALKED
from tests.guarantees.routes import PAGES
from tests.support.cast import let_outcomes_land

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

REPEAT = "That was already sent"
OUTDATED = {"csrfmiddlewaretoken": "x" * 64}
ACCEPTED = {"understood": "on"}


def posted_to(*, buttons):
    for route in PAGES:
        view = getattr(resolve("/" + re.sub(r"\{\w+\}", "any", route.pattern)).func, "view_class", None)
        if not route.public and hasattr(view, "post") and issubclass(view, ActionView) == buttons:
            yield route


def filled(fields, names):
    return {name: value and value.format(**names) for name, value in fields.items()}


def state_of(tenant):
    """Every change writes an event, and one that the gate reads replaces the revision."""
    return Event.objects.of(tenant.organisation.pk).count(), Revision.current(tenant.organisation.pk)


def differences(page, holding, wanted):
    """The fields that do not show what is wanted. A key counts as shown when it is kept, and is not in the page."""
    fields = page.form(holding)["fields"]
    shown = {name: [value.strip() for value in values] for name, values in fields.items()}
    if "typed-key" not in page.reply.text:
        shown |= {
            name.removesuffix("-kept"): ["typed-key"] for name in fields if name.endswith("-kept") and fields[name]
        }
    return {name: shown.get(name) for name, value in wanted.items() if shown.get(name) != ([value] if value else [])}


def walk(tenant, client, form, names):
    path, typed, theirs = "/" + form.pattern.format(**names), filled(form.typed, names), filled(form.meanwhile, names)
    first, *others = typed
    page = visit(client, path)
    holding = first if any(first in it["fields"] for it in page.forms) else "_baseline"
    if theirs:
        assert visit(client, path).send(client, holding, **theirs, **ACCEPTED).status == 200
    before = state_of(tenant)

    if first in theirs:
        page = page.send(client, holding, **typed)
        assert "while this page was open" in page.text
    else:
        page = page.send(client, holding, **{**typed, first: "\x00"})
    assert page.status == 400
    assert not differences(page, holding, {name: typed[name] for name in others}), "A refusal loses input."

    page = page.send(client, holding, **{first: typed[first]}, **OUTDATED)
    assert not differences(page, holding, typed), "A new sign-in loses input."
    assert "data-unsaved" in page.reply.text, "Leaving would not warn."
    assert state_of(tenant) == before, "A refused save changes something."
    if not form.saves:
        return

    saved = page.send(client, holding, **ACCEPTED)
    assert saved.status == 200, saved.text
    once = state_of(tenant)
    assert REPEAT in page.send(client, holding, **ACCEPTED).text
    assert state_of(tenant) == once, "A reload does it again."
    if theirs:
        assert not differences(visit(client, path), holding, theirs | typed), "A stale page undoes a change."


def walk_all(tenant, forms, names):
    client, faults = tenant.session(tenant.ada), []
    for form in forms:
        try:
            walk(tenant, client, form, names)
        except (AssertionError, StopIteration) as fault:
            faults.append(f"{form.pattern}: {fault!r:.700}")
    assert not faults, "\n".join(faults)


def test_the_table_knows_every_form():
    known = {form.pattern.partition("?")[0] for form in FORMS + DRAFT_FORMS} | set(NOT_WALKED)
    assert {route.pattern for route in posted_to(buttons=False)} == known, "See tests/guarantees/forms.py."
    adding = {model._meta.label for model, pages in admin.site._registry.items() if isinstance(pages, AddingAdmin)}
    assert adding == set(ADMIN_FORMS)


def test_every_form(acme, fake, names):
    let_outcomes_land()
    with acme.scope():
        connector = Toolset.objects.get().connector
        spare = create_toolset(connector, by=acme.principal(acme.ada), name="Spare", tools=["lookup"])
    more = {"fake": fake.url, "spare_toolset": spare.pk, "outsider": acme.sam.pk, "agent_id": acme.agent.pk}
    walk_all(acme, FORMS, names | more)


def test_every_form_of_a_draft(acme, fake_crm):
    to_step_five(acme.session(acme.ada), fake_crm)
    walk_all(acme, DRAFT_FORMS, {"connector": "acme-crm"})


def test_no_button_acts_twice(acme, names):
    let_outcomes_land()
    client, acted = acme.session(acme.ada), 0
    press = {"csrfmiddlewaretoken": visit(client, "/profile").form("name")["fields"]["csrfmiddlewaretoken"]}
    # What removes a row comes last, and the parts of a thing before the thing.
    last = re.compile(r"/(delete|remove|revoke|take|discard)$")
    for route in sorted(posted_to(buttons=True), key=lambda it: (bool(last.search(it.pattern)), -len(it.pattern))):
        before = state_of(acme)
        client.post(route.path(names), data=press)
        once = state_of(acme)
        client.post(route.path(names), data=press)
        assert state_of(acme) == once, route.pattern
        acted += once != before
    assert acted > 20


@pytest.mark.parametrize("label", ADMIN_FORMS)
def test_the_admin_site_keeps_input_and_adds_once(acme, label):
    User.objects.filter(pk=acme.ada.user_id).update(is_staff=True)
    model = apps.get_model(label)
    organisation = acme.organisation
    typed = filled(ADMIN_FORMS[label], {"organisation": organisation.slug, "organisation_id": organisation.pk})
    first, path = next(iter(typed)), address(model, "add")
    acme.ada.user.set_password("a long sample password")
    acme.ada.user.save(update_fields=["password"])
    lapsed = acme.session(acme.ada, recent=False)

    confirming = Page(lapsed.post(path, data=typed, follow_redirects=True))
    page = confirming.send(lapsed, "password", password="a long sample password")
    assert not differences(page, first, typed)
    with acme.scope():
        before = model.objects.count()
        assert page.send(lapsed, first).status == 200
        assert REPEAT in page.send(lapsed, first).text
        assert model.objects.count() == before + 1
