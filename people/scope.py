"""The active organisation. Tenant models refuse to be read or written without one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_EVERY_TENANT = "*"

_active: ContextVar[str] = ContextVar("tenant", default="")
on_entering: ContextVar[Callable[[str], None] | None] = ContextVar("on_entering", default=None)
"""Hears of each organisation whose scope a request enters, so that the request can be counted in its share."""


class ScopeError(RuntimeError):
    """A fault in our code: data was touched outside its organisation's scope."""


@contextmanager
def tenant_scope(organisation_id: str) -> Iterator[None]:
    if not organisation_id or not isinstance(organisation_id, str):
        raise ScopeError("A tenant scope needs an organisation's id.")
    if organisation_id != _EVERY_TENANT and (hear := on_entering.get()):
        hear(organisation_id)
    previous = _active.set(organisation_id)
    try:
        yield
    finally:
        _active.reset(previous)


@contextmanager
def all_tenants() -> Iterator[None]:
    """For the few jobs that cross organisations: finding a credential, sweeps and the operator's tools."""
    with tenant_scope(_EVERY_TENANT):
        yield


def tenant_if_any() -> str:
    return "" if (active := _active.get()) == _EVERY_TENANT else active


def tenant_filter() -> str | None:
    """The organisation that queries are confined to, or None inside `all_tenants`."""
    active = _active.get()
    if not active:
        raise ScopeError("No organisation is active. Enter tenant_scope() first.")
    return None if active == _EVERY_TENANT else active


def current_tenant() -> str:
    organisation_id = tenant_filter()
    if organisation_id is None:
        raise ScopeError("This needs one organisation's scope, not all_tenants().")
    return organisation_id
