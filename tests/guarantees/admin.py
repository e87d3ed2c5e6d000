"""The admin's addresses come from its registry, so a new model is covered as soon as it is registered."""

from django.contrib import admin

from people.admin_site.operations import AddingAdmin
from people.admin_site.rows import address
from tests.guarantees.world import everything_in

ADMIN = "admin/"


def admin_paths(tenant, *, rows_each=None):
    """Every page, and the page of each of the organisation's rows."""
    held = everything_in(tenant)
    yield from ("/admin/", "/admin/login/", "/admin/jsi18n/", "/admin/people/")
    for model, pages in admin.site._registry.items():
        yield address(model, "changelist")
        if isinstance(pages, AddingAdmin):
            yield address(model, "add")
        ids = [row[model._meta.pk.attname] for row in held.get(model._meta.label, [])] or ["1"]
        yield from (address(model, "change", pk) for pk in ids[:rows_each])
