"""People and teams."""

from collections.abc import Iterable

from connectors.console.setup_files.reader import FLAG, MOMENT_OR_NONE, TEXT, WORD, Entry, Many, Record
from connectors.console.setup_files.sections import Fields, Section, look_up, present_people
from people import validators
from people.actions.accounts import is_proved
from people.actions.grants import give_grant, revoke_grant
from people.actions.people import add_person, change_person
from people.actions.teams import change_team, create_team, delete_team
from people.errors import Invalid
from people.models import Person, Role, Team, User, unexpired


class PeopleSection(Section[Person]):
    name, key = "people", "email"
    fields = {"email": WORD, "name": TEXT, "role": WORD, "auditor": FLAG, "roles": Many(TEXT)}
    prunable = False  # Offboarding destroys keys, so it is never a side effect of a file.

    def rows(self) -> Iterable[Person]:
        return present_people().values()

    def apply(self, holder: Entry) -> None:
        # Admins first, so that the last one can hand over within a file.
        holder.get(self.name, []).sort(key=lambda entry: entry.get("role") != Role.ADMIN)
        super().apply(holder)

    def save(self, row: Person | None, changes: Fields, entry: Entry) -> Person:
        changes.pop("email", None)
        if row is None:
            return add_person(self._account(entry), by=self.by, **changes)
        return change_person(row, by=self.by, understood=self.job.understood, **changes) if changes else row

    def _account(self, entry: Entry) -> User:
        email = validators.email(entry["email"])
        if Person.objects.filter(email=email).exists():
            raise Invalid.field("email", "This person was offboarded. Take them out of the file, or invite them again.")
        user = User.objects.filter(email=email).first()
        if user is None:
            self.job.note(entry, "Their account is new. They set a password with “Forgot your password?”.")
            return User.objects.create_user(email)
        if user.has_usable_password() and not is_proved(user):
            raise Invalid.field("email", "Nobody has proved that the account with this address is theirs. Invite them.")
        return user


class TeamsSection(Section[Team]):
    name = "teams"
    fields = {
        "name": TEXT,
        "people": Many(WORD),
        "leads": Many(WORD),
        "managers": Many(Record({"person": WORD, "expires_at": MOMENT_OR_NONE}, "person")),
    }

    def rows(self) -> Iterable[Team]:
        return Team.objects.all()

    def describe(self, row: Team) -> Fields:
        members = sorted(row.memberships.values_list("person__email", "leads"))
        grants = sorted(row.grants.filter(unexpired()).values_list("person__email", "expires_at"))
        return {
            "name": row.name,
            "people": [email for email, _ in members],
            "leads": [email for email, leads in members if leads],
            "managers": [{"person": email, "expires_at": expiry} for email, expiry in grants],
        }

    def save(self, row: Team | None, changes: Fields, entry: Entry) -> Team:
        managers = changes.pop("managers", None)
        people = present_people() if changes or managers else {}
        if "people" in changes and "leads" in entry:
            changes["leads"] = entry["leads"]
        changes |= {name: look_up(entry, name, people, "person") for name in changes.keys() & {"people", "leads"}}
        if row is None:
            row = create_team(by=self.by, **changes)
        elif changes:
            row = change_team(row, by=self.by, **changes)
        if managers is not None:
            wanted = {look_up(each, "person", people, "person"): each for each in managers}
            wanted = {person: each for person, each in wanted.items() if not self.job.has_lapsed(each)}
            for grant in row.grants.filter(unexpired()).exclude(person__in=wanted):
                revoke_grant(grant, by=self.by)
            for person, each in wanted.items():
                with each.blamed():
                    give_grant(person, row, by=self.by, expires_at=each.get("expires_at"))
        return row

    def delete(self, row: Team) -> None:
        delete_team(row, by=self.by)
