"""A mailed code, as the proof of a recent sign-in where the provider gives none.

It signs nobody in. It is offered only to a session that has just come back from the provider, and works only there.
"""

import logging
import time

from allauth.account.internal.flows.login import record_authentication
from allauth.core import ratelimit
from django.core.mail import get_connection, send_mail
from django.db import connection
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare, get_random_string, salted_hmac

from audit.types import EventType
from people import mail
from people.actions.accounts import record_for_user
from people.errors import Conflict, Invalid
from people.models import Person, User

OFFER_SECONDS = 30 * 60
CODE_SECONDS = 10 * 60

# 60 bits, so that guesses need no counting.
_LETTERS, _LENGTH = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789", 12
_OFFER, _CODE = "mailed_code_offered_at", "mailed_code"

logger = logging.getLogger(__name__)


def offer(request: HttpRequest) -> None:
    request.session[_OFFER] = time.time()


def is_offered(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_OFFER, 0) < OFFER_SECONDS)


def is_awaited(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_CODE, {}).get("at", 0) < CODE_SECONDS)


def send(request: HttpRequest, person: Person) -> None:
    """To the address that Patchbay knows them by, never to one that the provider names now."""
    if not (mail.can_send() and is_offered(request)):
        raise Conflict("No code can be mailed now. Go back, and confirm again.")
    if not ratelimit.consume(request, action="mailed_code"):
        raise Conflict("Too many codes were asked for. Use the last one, or try again in ten minutes.")
    code = get_random_string(_LENGTH, _LETTERS)
    facts = {"code": f"{code[:4]}-{code[4:8]}-{code[8:]}", "organisation": person.organisation}
    body = render_to_string("console/sso/code_mail.txt", facts)
    connection.close()
    try:
        server = get_connection(timeout=mail.TIMEOUT_SECONDS)
        send_mail("Patchbay: confirm that it is you", body, None, [person.email], connection=server)
    except (OSError, ValueError) as error:
        logger.warning("A code could not be mailed: %r", error)
        raise Conflict("The mail server did not take the mail. Try again, or tell whoever runs Patchbay.") from None
    request.session[_CODE] = {"digest": _digest(code, person), "at": time.time()}


def redeem(request: HttpRequest, person: Person, typed: str) -> None:
    code = "".join(filter(str.isalnum, typed)).upper()
    if not (is_awaited(request) and constant_time_compare(_digest(code, person), request.session[_CODE]["digest"])):
        raise Invalid("This code is wrong or has expired. Use the one in the newest mail.")
    del request.session[_CODE], request.session[_OFFER]
    request.session.cycle_key()  # A copy of the cookie gains nothing.
    record_authentication(request, request.user, "mailed_code")
    record_for_user(EventType.SIGNED_IN, User.objects.get(stands_for=person), methods=["mailed_code"])


def _digest(code: str, person: Person) -> str:
    return salted_hmac(_CODE, f"{person.pk} {code}", algorithm="sha256").hexdigest()
