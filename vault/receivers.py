"""When a process looks for a change of master key."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from audit.signatures import keys_wanted
from vault.installation import WrongMasterKey, follow_master_key


@receiver(connection_created)
def load_inherited_secrets(**_: Any) -> None:
    """Whatever the command. Those that mend a database, or find fault with the key, must still be able to run."""
    connection_created.disconnect(load_inherited_secrets)
    with suppress(DatabaseError, WrongMasterKey):
        follow_master_key()


@receiver(keys_wanted)
def load_signing_keys(**_: Any) -> None:
    follow_master_key()
