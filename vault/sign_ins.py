"""OAuth sign-ins that have left for a service and not yet come back."""

import hashlib
from datetime import timedelta

from django.utils import timezone

from people.scope import all_tenants
from vault.models import PendingSignIn
from vault.sealing import load_keyring
from vault.secret import Secret

MINUTES = 15
_MOST_PER_PERSON = 10


def keep_sign_in(sign_in: PendingSignIn, *, state: Secret, browser: Secret, pending: Secret) -> None:
    sign_in.state_hash, sign_in.browser_hash = _digest(state), _digest(browser)
    sign_in.expires_at = timezone.now() + timedelta(minutes=MINUTES)
    sign_in.sealed = load_keyring().seal(pending.reveal().encode(), *sign_in.context)
    sign_in.save()
    theirs = PendingSignIn.objects.filter(person=sign_in.person).order_by("-expires_at")
    PendingSignIn.objects.filter(pk__in=list(theirs.values_list("pk", flat=True)[_MOST_PER_PERSON:])).delete()


def take_sign_in(state: Secret, person_id: str, browser: Secret) -> tuple[PendingSignIn, Secret] | None:
    """A state works once. Showing it in the wrong browser uses it up too, since its code has then been seen there."""
    sign_in = PendingSignIn.objects.filter(state_hash=_digest(state)).first()
    if sign_in is None or not PendingSignIn.objects.filter(pk=sign_in.pk).delete()[0]:
        return None
    if (sign_in.person_id, sign_in.browser_hash) != (
        person_id,
        _digest(browser),
    ) or sign_in.expires_at <= timezone.now():
        return None
    return sign_in, Secret(load_keyring().open(bytes(sign_in.sealed), *sign_in.context).decode())


def forget_expired_sign_ins() -> None:
    with all_tenants():
        PendingSignIn.objects.filter(expires_at__lte=timezone.now()).delete()


def _digest(secret: Secret) -> str:
    return hashlib.sha256(secret.reveal().encode(errors="replace")).hexdigest()
