"""The accounts that single sign-on signs in.

An organisation's provider is trusted within that organisation only, so it never signs in anybody's own account. It
signs in a stand-in: an account for one person, with no password and no address. Whatever the provider claims, there is
nothing else for it to reach, and the address stays free for its owner.
"""

from django.contrib.auth.hashers import make_password

from audit.ids import new_id
from people.actions.people import PersonChanges, join
from people.models import Person, User
from people.principal import Principal


def join_without_account(email: str, by: Principal, fields: PersonChanges, **about: str) -> Person:
    """Looks at no account, so it goes the same way whether or not the address has one."""
    stand_in = _new_stand_in(email)
    stand_in.stands_for = person = join(stand_in, by, fields, email=email, **about)
    stand_in.save(update_fields=["stands_for"])
    return person


def stand_in_for(person: Person) -> User:
    return User.objects.filter(stands_for=person).first() or _new_stand_in(person.email, stands_for=person)


def has_own_account(person: Person) -> bool:
    return person.user is not None and person.user.stands_for_id is None


def end_stand_in_sessions(by: Principal) -> None:
    """Everybody's but the actor's. A session lasts only as long as its account's password, usable or not."""
    stand_ins = User.objects.filter(stands_for__organisation=by.organisation)
    (stand_ins.exclude(stands_for=by.person) if by.person else stand_ins).update(password=make_password(None))


def end_sessions_of(person: Person) -> None:
    User.objects.filter(stands_for=person).update(password=make_password(None))


def _new_stand_in(email: str, stands_for: Person | None = None) -> User:
    # Not an address, so no form takes it: it cannot be invited, sign in by password or be sent a reset.
    return User.objects.create_user(f"{email[:200]} (sso {new_id()})", stands_for=stands_for)
