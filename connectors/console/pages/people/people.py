"""The directory, and each person's page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch, Q
from django.template.defaultfilters import pluralize
from django.utils import timezone

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.fields import RadioCards, SwitchField
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people.fields import (
    SUGGESTIONS,
    LastDayField,
    OneOf,
    RolesField,
    people_matching,
    teams_field,
)
from people import access
from people.actions import grants, offboarding, people
from people.models import Agent, Grant, Invitation, Person, Role, Team, unexpired


class AccessForm(forms.Form):
    role = forms.ChoiceField(
        label="Access",
        choices=[(Role.MEMBER, "Member"), (Role.ADMIN, "Admin")],
        initial=Role.MEMBER,
        widget=RadioCards(
            {
                Role.MEMBER: "Asks agents, adds their own keys and approves their own calls.",
                Role.ADMIN: "Also looks after every connector, agent and person, and the company's keys.",
            }
        ),
    )
    auditor = SwitchField(
        label="Auditor", help_text="Can read the whole audit log. It gives no power to change things."
    )
    teams = teams_field()
    roles = RolesField()


class PersonForm(AccessForm):
    name = forms.CharField(max_length=120, required=False)

    field_order = ["name"]


class GrantForm(forms.Form):
    team = OneOf(Team.objects.order_by("name"), empty_label="Choose a team")
    expires_at = LastDayField()


class DirectoryView(PageView):
    def load(self) -> None:
        access.require_directory(self.by)


class PeopleList(DirectoryView):
    template_name = "console/people/people.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        in_force = Grant.objects.filter(unexpired())
        kinds = {
            "admin": Q(role=Role.ADMIN),
            "manager": Q(pk__in=in_force.values("person_id")),
            "auditor": Q(auditor=True),
            "member": Q(role=Role.MEMBER),
        }
        found = people_matching(self.query).filter(kinds.get(self.request.GET.get("access", ""), Q()))
        if team := self.request.GET.get("team"):
            found = found.filter(teams=team)
        teams = Team.objects.order_by("name")
        found = found.prefetch_related(Prefetch("teams", teams), Prefetch("grants", in_force, "in_force"))
        return {"page": paginate(self.request, found), "teams": teams, "kinds": list(kinds)}


class Suggestions(DirectoryView):
    template_name = "console/people/_suggestions.html"

    def get_context(self) -> dict[str, Any]:
        found = list(people_matching(self.query)[: SUGGESTIONS + 1])
        return {"people": found[:SUGGESTIONS], "more": len(found) > SUGGESTIONS}


class PersonView(DirectoryView):
    def load(self) -> None:
        super().load()
        self.subject = Person.objects.fetch(pk=self.kwargs["id"], offboarded_at=None)
        self.address = f"/people/{self.subject.pk}"


class PersonPage(PersonView, FormPage):
    template_name = "console/people/person.html"
    form_class = PersonForm
    saves_under_lock = True

    def get_form_kwargs(self) -> dict[str, Any]:
        initial = {name: getattr(self.subject, name) for name in ("name", "role", "auditor")}
        return {"initial": {**initial, "roles": ", ".join(self.subject.roles), "teams": list(self.subject.teams.all())}}

    def get_context(self) -> dict[str, Any]:
        held = access.visible_grants(self.by).filter(person=self.subject).order_by("team__name")
        return {"subject": self.subject, "grants": held, "now": timezone.now(), "invited": self._invited()}

    def _invited(self) -> int:
        return Invitation.objects.filter(unexpired(), invited_by=self.subject).count()

    def save(self, form: forms.Form) -> str:
        self.by.require_admin("change a person")
        # Only what was touched, since a role set through the API may itself hold a comma.
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        invited = self._invited()
        saved = people.change_person(self.subject, by=self.by, understood=self.understood, **changes)
        self.say(f"Saved {saved}.")
        if revoked := invited - self._invited():
            which = f"{revoked} open invitation{pluralize(revoked)}"
            messages.warning(self.request, f"Revoked {which} from {saved}. An admin can invite those people again.")
        return "/profile" if saved == self.person and not saved.is_admin else self.address


class NewGrant(PersonView, FormPage):
    form_class = GrantForm
    submit_label = "Make manager"
    purpose = "A manager adds and changes one team's agents, and sets up connectors for an admin to review."

    def load(self) -> None:
        super().load()
        self.by.require_admin("make someone a manager")
        self.title, self.cancel_url = f"Make {self.subject} a manager", self.address

    def save(self, form: forms.Form) -> str:
        grant = grants.give_grant(self.subject, by=self.by, **form.cleaned_data)
        self.say(f"{self.subject} now manages the agents of {grant.team}.")
        return self.address


class RevokeGrant(ActionView):
    def act(self) -> None:
        grant = Grant.objects.including("person", "team").fetch(pk=self.kwargs["id"])
        grants.revoke_grant(grant, by=self.by)
        self.say(f"{grant.person} no longer manages the agents of {grant.team}.")


class Offboard(PersonView, FormPage):
    template_name = "console/people/offboard.html"
    form_class = forms.Form

    def load(self) -> None:
        super().load()
        self.by.require_admin("offboard someone")

    def get_context(self) -> dict[str, Any]:
        working = access.visible_tokens(self.by).filter(unexpired())
        return {
            "subject": self.subject,
            "token_count": working.filter(person=self.subject).count(),
            "shared_tokens": working.filter(created_by=self.subject, person=None).order_by("name"),
            "approves_for": Agent.objects.filter(approvers=self.subject).order_by("name"),
        }

    def save(self, form: forms.Form) -> str:
        if offboarding.offboard(self.subject, by=self.by).cleared_at:
            self.say(f"Offboarded {self.subject}. Their access has ended and their keys are destroyed.")
        else:
            unfinished = (
                f"{self.subject} has no access any more. Clearing up after them is unfinished and will be retried."
            )
            messages.warning(self.request, unfinished)
        return "/" if self.subject == self.person else "/people"
