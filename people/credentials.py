"""Turns a token or a signed-in browser into a principal."""

import time

from allauth.account.authentication import get_authentication_records
from django.contrib.auth import get_user
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token
from django.utils import timezone

from people.errors import Unauthenticated
from people.models import Person, Token
from people.models.token import hash_token
from people.principal import Principal
from people.scope import all_tenants

RECENT_SIGN_IN_SECONDS = 10 * 60
RECOVERY_SECONDS = 3600
"""How long an operator's login link stands in for required single sign-on."""

_ORGANISATION = "organisation"


def bearer_token(authorization: str) -> str:
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send the token as: Authorization: Bearer TOKEN")
    return token.strip()


def token_principal(text: str) -> Principal:
    with all_tenants():
        try:
            token = Token.objects.including("organisation", "person__user", "agent").get(hash=hash_token(text))
        except Token.DoesNotExist:
            raise Unauthenticated("This token is not known here.") from None
    if not token.works_at(timezone.now()) or (token.person and not token.person.is_active):
        raise Unauthenticated("This token has expired or was revoked.")
    token.note_use(timezone.now())
    return Principal.of_token(token)


def require_credential(request: HttpRequest) -> None:
    """By the headers alone, for a request that has met no middleware yet. Its view still decides what it may do."""
    if request.path.startswith("/api/") and "Authorization" in request.headers:
        token_principal(bearer_token(request.headers["Authorization"]))
        return
    SessionMiddleware(lambda _: HttpResponse()).process_request(request)
    request.user = get_user(request)
    if not memberships(request):
        raise Unauthenticated("Sign in, or send a token, to upload a document.")


def memberships(request: HttpRequest) -> list[Person]:
    """The signed-in user's person in each organisation that this session may enter."""
    return sort_memberships(request)[0]


def sort_memberships(request: HttpRequest) -> tuple[list[Person], list[Person]]:
    """Those that this session may enter, and those that it may not because they require single sign-on."""
    if not request.user.is_authenticated:
        return [], []
    with all_tenants():
        reached = Person.objects.including("organisation", "user").filter(
            Person.ACTIVE, Person.reached_by(request.user)
        )
        people = sorted(reached.order_by(), key=lambda person: person.pk)
    if request.user.stands_for_id or _came_by_login_link(request):
        return people, []
    barred = [person for person in people if person.organisation.sso_required]
    return [person for person in people if person not in barred], barred


def _came_by_login_link(request: HttpRequest) -> bool:
    proofs = get_authentication_records(request, request.user)
    return any(proof["method"] == "login_link" and time.time() - proof["at"] < RECOVERY_SECONDS for proof in proofs)


def session_principal(request: HttpRequest, door: str, people: list[Person]) -> Principal | None:
    if not people:
        return None
    chosen = request.session.get(_ORGANISATION)
    person = next((person for person in people if person.organisation_id == chosen), people[0])
    return Principal.of_person(person, door, signed_in=True, recently=signed_in_recently(request))


def last_proved_at(request: HttpRequest) -> float:
    return float(max((proof["at"] for proof in get_authentication_records(request, request.user)), default=0))


def signed_in_recently(request: HttpRequest) -> bool:
    return time.time() - last_proved_at(request) < RECENT_SIGN_IN_SECONDS


def switch_organisation(request: HttpRequest, people: list[Person], slug: str) -> None:
    """Does nothing for an organisation that the user is not in, so that its name is not confirmed."""
    current = request.session.get(_ORGANISATION, people[0].organisation_id if people else None)
    for person in people:
        if person.organisation.slug == slug and person.organisation_id != current:
            request.session[_ORGANISATION] = person.organisation_id
            # A form still open in another tab must not post into this organisation.
            rotate_token(request)
