from django.conf import settings
from django.db import models
from django.utils import timezone

from people.models import Person, Team, TenantModel


def base_url() -> str:
    return f"{settings.PUBLIC_URL}/scim/v2"


class ScimToken(TenantModel):
    """Kept apart from every other token, so that no other door can find it."""

    read_by_gate = False

    name = models.CharField(max_length=80)
    hash = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=12, editable=False)
    created_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    used_at = models.DateTimeField(null=True, blank=True, help_text="To the minute.")

    class Meta(TenantModel.Meta):
        verbose_name = "SCIM token"

    def __str__(self) -> str:
        return self.name

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class ScimUser(TenantModel):
    """Somebody as the directory knows them. Its id lasts when they leave and return as a new person."""

    read_by_gate = False

    person = models.OneToOneField(Person, models.CASCADE, related_name="scim_user")
    user_name = models.CharField(max_length=512, help_text="In lower case, to find them by.")
    address = models.CharField(max_length=254, db_index=True, help_text="The directory's present one for them.")
    external_id = models.CharField(max_length=254, blank=True, db_index=True)
    document = models.JSONField(help_text="The attributes as the directory sent them.")
    switched_off = models.BooleanField(default=False, help_text="By the directory, which may then bring them back.")
    unclaimed = models.BooleanField(default=False, help_text="They joined another way, and were only listed so far.")
    created_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta(TenantModel.Meta):
        verbose_name = "SCIM user"
        indexes = [models.Index(fields=["organisation", "user_name"], name="scim_user_name")]

    def __str__(self) -> str:
        return self.user_name

    @property
    def active(self) -> bool:
        return self.person.offboarded_at is None


class KeptMembership(TenantModel):
    """A team to rejoin. A directory does not send its groups again when it reactivates somebody."""

    read_by_gate = False

    user = models.ForeignKey(ScimUser, models.CASCADE, related_name="kept")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["user", "team"], name="kept_membership_once")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class ScimGroup(TenantModel):
    """The directory's own id and name for a team."""

    read_by_gate = False

    team = models.OneToOneField(Team, models.CASCADE, related_name="scim_group")
    external_id = models.CharField(max_length=254, blank=True)
    display_name = models.CharField(max_length=256, blank=True, help_text="As it was sent.")

    class Meta(TenantModel.Meta):
        verbose_name = "SCIM group"

    def __str__(self) -> str:
        return self.display_name or self.external_id
