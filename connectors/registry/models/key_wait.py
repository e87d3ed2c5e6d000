from django.db import models

from connectors.registry.models.connector import Connector
from people.models import TenantModel


class KeyWait(TenantModel):
    """A server's `Retry-After`: nothing goes to it with this key until then. Calls read it afresh, like a count."""

    read_by_gate = False

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="+")
    subject = models.CharField(max_length=64, help_text="The key's id or, without a key, the endpoint's fingerprint.")
    until = models.DateTimeField()
    upstream_status = models.PositiveSmallIntegerField(null=True, blank=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["connector", "subject"], name="key_wait_once")]

    def __str__(self) -> str:
        return f"Wait at {self.connector}"
