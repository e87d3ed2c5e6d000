from typing import Any

from django import forms
from django.db.models import Count, OuterRef, Prefetch, Subquery
from django.template.defaultfilters import pluralize
from django.utils import timezone

from connectors.console.pages.base import ActionView, FormPage
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people.fields import LastDayField, PeopleField, PersonField, name_field, people_matching
from connectors.console.pages.people.people import DirectoryView
from people import access
from people.actions import grants, teams
from people.models import Agent, Grant, Person, Team, unexpired


class NameForm(forms.Form):
    name = name_field()


class NewTeamForm(NameForm):
    people = PeopleField(label="Members", required=False, help_text="You can add more later.")


class MembersForm(forms.Form):
    people = PeopleField()


class ManagerForm(forms.Form):
    person = PersonField()
    expires_at = LastDayField()


class TeamList(DirectoryView):
    template_name = "console/people/teams.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        agents = Agent.objects.filter(team=OuterRef("pk")).values("team").annotate(count=Count("pk")).values("count")
        in_force = Grant.objects.including("person").filter(unexpired()).order_by("person__email")
        found = (
            Team.objects.filter(name__icontains=self.query)
            .annotate(member_count=Count("memberships"), agent_count=Subquery(agents))
            .prefetch_related(Prefetch("grants", in_force, "in_force"))
        )
        return {"page": paginate(self.request, found.order_by("name"))}


class NewTeam(FormPage):
    template_name = "console/people/form.html"
    form_class = NewTeamForm
    title, submit_label, cancel_url = "Add a team", "Add team", "/teams"
    purpose = "Agents can act for a whole team, and toolsets can be kept to one."

    def load(self) -> None:
        self.by.require_admin("add a team")

    def save(self, form: forms.Form) -> str:
        team = teams.create_team(by=self.by, **form.cleaned_data)
        self.say(f"Added {team}.")
        return f"/teams/{team.pk}"


class TeamView(DirectoryView):
    admins_only = True

    def load(self) -> None:
        super().load()
        self.team = Team.objects.fetch(pk=self.kwargs["id"])
        self.address = self.cancel_url = f"/teams/{self.team.pk}"
        if self.admins_only:
            self.by.require_admin("change a team")


class TeamPage(TeamView):
    template_name = "console/people/team.html"
    fragments = ("results",)
    admins_only = False

    def get_context(self) -> dict[str, Any]:
        members = self.team.memberships.filter(person__in=people_matching(self.query)).select_related("person")
        return {
            "team": self.team,
            "now": timezone.now(),
            "page": paginate(self.request, members.order_by("-leads", "person__email"), 25),
            "grants": access.visible_grants(self.by).filter(team=self.team).order_by("person__email"),
            "agents": access.visible_agents(self.by).filter(team=self.team).order_by("name"),
        }


class RenameTeam(TeamView, FormPage):
    form_class = NameForm
    title = "Rename this team"

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {"name": self.team.name}}

    def save(self, form: forms.Form) -> str:
        self.say(f"Saved {teams.change_team(self.team, by=self.by, **form.cleaned_data)}.")
        return self.address


class AddMembers(TeamView, FormPage):
    template_name = "console/people/form.html"
    form_class = MembersForm
    submit_label = "Add to team"
    purpose = "They can then ask every agent that acts for this team."

    def load(self) -> None:
        super().load()
        self.title = f"Add people to {self.team}"

    def save(self, form: forms.Form) -> str:
        people = list(form.cleaned_data["people"])
        teams.add_members(self.team, people, by=self.by)
        self.say(f"Added {len(people)} {pluralize(len(people), 'person,people')} to {self.team}.")
        return self.address


class AddManager(TeamView, FormPage):
    template_name = "console/people/form.html"
    form_class = ManagerForm
    submit_label = "Make manager"
    purpose = "A manager adds and changes this team's agents, and sets up connectors for an admin to review."

    def load(self) -> None:
        super().load()
        self.title = f"Add a manager for {self.team}"

    def save(self, form: forms.Form) -> str:
        grant = grants.give_grant(team=self.team, by=self.by, **form.cleaned_data)
        self.say(f"{grant.person} now manages the agents of {self.team}.")
        return self.address


class RemoveMember(TeamView, ActionView):
    def act(self) -> None:
        person = Person.objects.fetch(pk=self.kwargs["person"])
        teams.remove_members(self.team, [person], by=self.by)
        self.say(f"Removed {person} from {self.team}.")


class SetLead(TeamView, ActionView):
    def act(self) -> None:
        person, leads = Person.objects.fetch(pk=self.kwargs["person"]), self.request.POST.get("leads") == "yes"
        teams.set_lead(self.team, person, leads=leads, by=self.by)
        self.say(f"{person} {'now leads' if leads else 'no longer leads'} {self.team}.")


class DeleteTeam(TeamView, ActionView):
    def act(self) -> str:
        teams.delete_team(self.team, by=self.by)
        self.say(f"Deleted {self.team}.")
        return "/teams"
