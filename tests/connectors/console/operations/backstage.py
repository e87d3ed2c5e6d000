"""Runs in a process of its own, on an installation's database."""

from base64 import b64decode

from allauth.account.forms import default_token_generator
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import transaction

from audit import chain, signatures
from audit.models import Chain
from people.models import Person
from people.scope import all_tenants, tenant_scope
from tests.connectors.console.operators.commands import patchbay
from tests.support.factories import PASSWORD
from vault import installation, mfa
from vault.cipher import fits
from vault.generation import Generation, wrapping_key
from vault.models import DataKey, Revocation
from vault.revocations import owe_revocation
from vault.secret import Secret
from vault.tokens import OAuthTokens

__all__ = ["patchbay"]


def claim():
    installation.claim(demo=False)


def _user(person_id):
    with all_tenants():
        return Person.objects.get(pk=person_id).user


def seal_things_directly(ids):
    """A second factor for Ben and a revocation that is owed. Returns his email and a recovery code."""
    user = _user(ids.ben)
    user.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1)
    user.save()
    TOTP.activate(user, generate_totp_secret())
    tokens = OAuthTokens(Secret("access"), Secret("refresh"), Secret("{}"), 0, None)
    with tenant_scope(ids.organisation), transaction.atomic():
        owe_revocation((tokens, None), "crm", "", "removed", "")
    return user.email, RecoveryCodes.activate(user).get_unused_codes()[0]


def opened_by(master_key):
    """Of all that lies straight under a master key, how many values this one opens, and how many there are."""
    with all_tenants():
        values = [(bytes(key.wrapped), key.context) for key in DataKey.objects.all()]
    values += [(bytes(row.sealed), row.context) for row in Revocation.objects.all()]
    for data in Authenticator.objects.values_list("data", flat=True):
        values.append((b64decode(data.get("secret") or data["seed"]), [mfa.CONTEXT]))
    return sum(fits([wrapping_key(master_key.encode())], sealed, *context) for sealed, context in values), len(values)


def reset_token(person_id):
    return default_token_generator.make_token(_user(person_id))


def reset_token_works(person_id, token):
    return default_token_generator.check_token(_user(person_id), token)


def queue_name():
    return settings.REDIS_PREFIX


def sign_chain_with(master_key, organisation_id):
    key = bytes.fromhex(Generation.first(master_key.encode()).signing[0])
    facts = ("chain", *chain._facts(Chain.objects.get(pk=organisation_id)).values())
    Chain.objects.filter(pk=organisation_id).update(signature=signatures._signature(key, facts))
