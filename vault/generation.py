"""The secrets that come of a master key, and those that it inherits from the keys before it."""

import hashlib
import hmac
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from audit.keys import AuditKeys


def _derive(key: bytes, purpose: str) -> str:
    return hmac.digest(key, f"patchbay/{purpose}".encode(), hashlib.sha256).hex()


def wrapping_key(master_key: bytes) -> bytes:
    return bytes.fromhex(_derive(master_key, "vault"))


@dataclass(frozen=True, repr=False)
class Generation:
    """All in hex. A later master key opens what an earlier one sealed, and never the other way round."""

    # These never change, so that sessions, idempotency keys, digests in the audit log and queued jobs all carry on.
    django: str
    digests: str
    redis: str
    # One for each master key there has been, newest first.
    wrapping: list[str]
    signing: list[str]
    reset_links: str
    rotating: bool = False

    @classmethod
    def first(cls, master_key: bytes) -> "Generation":
        django, digests, redis = (_derive(master_key, purpose) for purpose in ("django", "audit-digest", "redis"))
        return cls(django, digests, redis, wrapping=[], signing=[], reset_links="").under(master_key).settled()

    def under(self, master_key: bytes) -> "Generation":
        return replace(
            self,
            wrapping=[wrapping_key(master_key).hex(), *self.wrapping],
            signing=[_derive(master_key, "audit-signing"), *self.signing],
            reset_links=_derive(master_key, "reset-links"),
            rotating=True,
        )

    def settled(self) -> "Generation":
        return replace(self, rotating=False)

    @property
    def progress(self) -> tuple[int, bool]:
        return len(self.wrapping), not self.rotating

    def age_of(self, master_key: bytes) -> int | None:
        """0 for the master key in force, 1 for the one before, and None for one that has never been used."""
        key = wrapping_key(master_key).hex()
        return self.wrapping.index(key) if key in self.wrapping else None

    @cached_property
    def wrapping_keys(self) -> list[bytes]:
        return [bytes.fromhex(key) for key in self.wrapping]

    def audit_keys(self) -> AuditKeys:
        signing, in_use = [bytes.fromhex(key) for key in self.signing], 2 if self.rotating else 1
        return AuditKeys(bytes.fromhex(self.digests), signing[:in_use], signing[in_use:])

    def lasting_settings(self, database_name: str, *, redis: bool) -> dict[str, str]:
        """The same in every generation of one installation."""
        # Installations that share a Redis, such as a demo and the real one, must not take each other's jobs.
        prefix = "patchbay-" + _derive(bytes.fromhex(self.redis), database_name)[:12]
        queue = prefix if redis else "patchbay"
        return {"SECRET_KEY": self.django, "REDIS_PREFIX": prefix, "CELERY_TASK_DEFAULT_QUEUE": queue}

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, plain: bytes) -> "Generation":
        return cls(**json.loads(plain))
