from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models, transaction

from audit.ids import ID_LENGTH, new_id
from people import signals
from people.models.organisation import Revision
from people.scope import all_tenants


class UserQuerySet(models.QuerySet["User"]):
    @transaction.atomic
    def update(self, **changes: Any) -> int:
        self.advance_revisions()
        return super().update(**changes)

    def delete(self) -> tuple[int, dict[str, int]]:
        # Outside the transaction of the deletion, so that access stays ended if that fails.
        signals.owners_leaving.send(User, users=list(self))
        with all_tenants():
            return super().delete()

    def advance_revisions(self) -> None:
        """The gate reads whether a user is active, so a change here counts in each of their organisations."""
        theirs = self.filter(people__isnull=False).values_list("people__organisation_id", flat=True)
        Revision.advance(theirs, [self.model._meta.db_table])


class UserManager(BaseUserManager["User"]):
    def get_queryset(self) -> UserQuerySet:
        return UserQuerySet(self.model, using=self._db)

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email, **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """An account. It is a person in each organisation that it belongs to; staff are the operators."""

    USERNAME_FIELD = EMAIL_FIELD = "email"

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id, editable=False)
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField("operator", default=False)
    stands_for = models.OneToOneField(
        "Person",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Set on an account that single sign-on uses, which reaches this one person and nothing else.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[UserManager] = UserManager()

    def __str__(self) -> str:
        return self.email.partition(" ")[0]  # A stand-in's is the person's address, and then a note.

    @transaction.atomic
    def save(self, **options: Any) -> None:
        self.email = self.email.strip().lower()
        if list(options.get("update_fields") or []) != ["last_login"]:
            User.objects.get_queryset().filter(pk=self.pk).advance_revisions()
        super().save(**options)

    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        return User.objects.filter(pk=self.pk).delete()
