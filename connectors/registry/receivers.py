"""No key outlives its owner or its connector, by whichever route they go."""

from collections.abc import Sequence
from typing import Any

from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils import timezone

from connectors.registry.actions.keys import destroy_keys, destroy_own_keys
from connectors.registry.listing.automatic import next_listing
from connectors.registry.models import Connector, ConnectorStatus, NetworkAllowance
from connectors.registry.tasks import revoke_grant
from people.changes import changing
from people.models import Alert, Notice, Organisation, Person
from people.principal import Principal
from people.signals import owners_leaving, person_offboarded
from people.tasks import queue
from vault.keys import remove_keys
from vault.models import Key, Revocation
from vault.revocations import revocation_owed


@receiver(person_offboarded)
def destroy_a_leavers_keys(person: Person, by: Principal, **_: Any) -> None:
    with changing(by):
        destroy_own_keys(person, reason="offboarded", by=by)


@receiver(owners_leaving)
def destroy_company_keys(organisations: Sequence[Organisation] = (), by: Principal | None = None, **_: Any) -> None:
    for organisation in organisations:
        remover = by or Principal.of_system(organisation)
        with changing(remover):
            for connector in Connector.objects.including("connection"):
                keys = Key.objects.filter(connector_id=connector.pk, person=None)
                remove_keys(keys, connector.slot, reason="organisation_deleted", by=remover)


@receiver(revocation_owed)
def queue_revocation(revocation: Revocation, **_: Any) -> None:
    revocation.allowed_networks = list(NetworkAllowance.objects.values_list("target", flat=True))
    revocation.save(update_fields=["allowed_networks"])
    queue(revoke_grant, revocation.pk)


@receiver(post_save, sender=Connector)
def start_status(instance: Connector, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw:
        due_at = next_listing(instance.pk, timezone.now())
        ConnectorStatus.objects.create(connector=instance, organisation_id=instance.organisation_id, due_at=due_at)


@receiver(pre_delete, sender=Connector)
def clear_up_after_connector(instance: Connector, **_: Any) -> None:
    by = Principal.of_system(instance.organisation)
    with changing(by):
        destroy_keys(instance, by=by)
        Notice.objects.filter(topic__startswith=instance.topic("")).delete()
        Alert.objects.filter(topic__startswith=instance.topic(""), number=None).delete()
