"""Pages that exist only in tests, to drive the bases and the kit. Use `@pytest.mark.urls(URLS)`."""

from pathlib import Path

import pytest
from django import forms
from django.urls import path

from config.urls import handler400, handler404, handler500, urlpatterns  # noqa: F401
from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.fields import CheckboxList, RadioCards, SecretField, SwitchField
from connectors.console.pages.pagination import newest_first, paginate
from people.errors import Conflict, Invalid
from people.models import Person, Team

URLS = __name__


@pytest.fixture
def sample_templates(settings):
    engine = settings.TEMPLATES[0]
    settings.TEMPLATES = [{**engine, "DIRS": [*engine["DIRS"], Path(__file__).with_name("templates")]}]


def change(view, name):
    """Stands in for an action, refusing as `name` asks."""
    view.by.require_session("save this", recent=True)
    if name == "taken":
        raise Invalid("Not valid.", fields={"name": ["That name is taken."], "slug": ["So is its slug."]})
    if name == "busy":
        raise Conflict("It is in use.")
    if name == "wide" and not view.understood:
        raise Conflict("Everyone will see what the key sees.", code="shared_key_warning")
    Team.objects.create(name=name)
    view.say(f"Saved {name}.")


class SampleForm(forms.Form):
    name = forms.CharField(help_text="What people will call it.")
    key = SecretField(required=False)
    mode = forms.ChoiceField(
        choices=[("company", "One company key"), ("own", "Each person's own")],
        widget=RadioCards({"company": "Every call uses the same key.", "own": "People add theirs in their profile."}),
        initial="company",
        required=False,
    )
    tools = forms.MultipleChoiceField(
        choices=[(n, f"tool_{n}") for n in range(12)], widget=CheckboxList({3: "Finds leads."}), required=False
    )
    hold = SwitchField(label="Hold changes", help_text="New tools wait for an admin.")


class SampleFormPage(FormPage):
    form_class = SampleForm
    title, purpose, cancel_url = "Add a sample", "One field of each kind.", "/sample"

    def save(self, form):
        change(self, form.cleaned_data["name"])
        return "/sample"


class SampleAction(ActionView):
    def load(self):
        self.by.require_admin("press this")

    def act(self):
        change(self, self.request.POST["name"])


class SampleList(PageView):
    template_name = "sample_list.html"
    fragments = ("results",)

    def get_context(self):
        people = Person.objects.filter(name__icontains=self.query).order_by("name")
        cut = newest_first if "newest" in self.request.GET else paginate
        return {"page": cut(self.request, people, 3)}


class SamplePerson(SampleList):
    def load(self):
        Person.objects.fetch(pk=self.kwargs["id"])


urlpatterns = [
    path("sample", SampleList.as_view()),
    path("sample/new", SampleFormPage.as_view()),
    path("sample/guarded", SampleFormPage.as_view(needs_recent_sign_in=True)),
    path("sample/act", SampleAction.as_view()),
    path("sample/people/<str:id>", SamplePerson.as_view()),
    *urlpatterns,
]
