"""Deletes tokens and invitations that ended long ago. The audit log keeps who made each, and its name."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from people.deletion import delete_while_matching
from people.models import Invitation, Token
from people.scim.models import ScimToken
from people.scope import all_tenants, tenant_scope

KEPT_FOR = timedelta(days=30)
"""Long enough to see why a program stopped working, or to renew an invitation."""


def forget_ended_credentials() -> None:
    long_ago = timezone.now() - KEPT_FOR
    expired = Q(expires_at__lte=long_ago)
    # A token's runs would go with it, and they have a sweep of their own.
    ended = {Token: (expired | Q(revoked_at__lte=long_ago)) & Q(runs=None), ScimToken: expired, Invitation: expired}
    for model, condition in ended.items():
        with all_tenants():
            organisation_ids = set(model.objects.filter(condition).values_list("organisation_id", flat=True))
        for organisation_id in organisation_ids:
            with tenant_scope(organisation_id):
                delete_while_matching(model.objects.filter(condition))
