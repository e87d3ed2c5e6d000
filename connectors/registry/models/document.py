import zlib

from django.db import models

from connectors.registry.models.connector import Connector
from people.models import Person, TenantModel


class ApiDocument(TenantModel):
    """A connector's OpenAPI document. With no connector yet, it was read and waits for its address to be confirmed."""

    connector = models.OneToOneField(Connector, models.CASCADE, null=True, blank=True, related_name="api_document")
    given_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    url = models.CharField(max_length=2000, blank=True, help_text="Where it was fetched from.")
    sealed_values = models.BinaryField(blank=True, default=b"", help_text="What the marks in its address stand for.")
    packed = models.BinaryField(default=b"", help_text="The file, compressed. One with an address is not kept.")
    digest = models.CharField(max_length=64)
    about = models.JSONField(default=dict, help_text="Its title, version, servers and ways of signing in.")
    operations = models.JSONField(default=list, blank=True)
    request_lines = models.JSONField(default=list, blank=True, help_text="The only part that calls read.")
    read_at = models.DateTimeField(auto_now=True)

    class Meta(TenantModel.Meta):
        verbose_name = "API document"

    def __str__(self) -> str:
        return str(self.about.get("title") or "Untitled API")

    @property
    def content(self) -> bytes:
        return zlib.decompress(self.packed) if self.packed else b""
