from django.db import models


class Heartbeat(models.Model):
    """When a worker last ran a job that does nothing else, or a probe last wrote."""

    class Sender(models.TextChoices):
        BEAT = "beat"
        DOCTOR = "doctor"
        PROBE = "probe"

    sender = models.CharField(primary_key=True, max_length=16, choices=Sender)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Heartbeat from {self.sender}"
