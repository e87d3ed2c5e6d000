"""The keys that the audit log is signed with. The vault derives them, and hands over new ones after a rotation."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class AuditKeys:
    digest: bytes
    signing: list[bytes]
    """The first signs. During a rotation the one before it is still accepted."""
    retired: list[bytes]


_in_force: AuditKeys


def in_force() -> AuditKeys:
    return _in_force


def use(keys: AuditKeys) -> None:
    global _in_force
    _in_force = keys
