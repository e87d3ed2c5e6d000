"""People's own keys: each person's page for theirs, and a connector's list of who has one."""

from functools import partial
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from audit.text import printable
from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.fields import SecretField
from connectors.console.pages.pagination import paginate
from connectors.registry.access import connectors_wanting_own_key, visible_connectors
from connectors.registry.actions.own_keys import remove_own_key, save_own_key
from connectors.registry.models import Connector
from connectors.registry.overview import own_keys, peoples_keys
from people import page_urls
from people.errors import Invalid, Problem
from vault.secret import Secret


class PeoplesKeysTab(ConnectorView):
    template_name = "console/connectors/keys.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        named = Q(person__name__icontains=self.query) | Q(person__email__icontains=self.query)
        return {
            "page": paginate(self.request, peoples_keys(self.connector).filter(named).order_by("person__name", "pk"))
        }


class OwnKeyForm(forms.Form):
    key = SecretField()
    untested = False
    """Whether its key was saved with no way to test it."""

    def __init__(self, connector: Connector, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id=f"id_%s_{connector.pk}")
        self.connector = connector
        self.fields["key"].label = f"Your key for {connector}"
        self.fields["key"].widget.attrs["data-focus"] = self.is_bound


class OwnKeys(PageView):
    template_name = "console/connectors/own_keys.html"

    def get_context(self) -> dict[str, Any]:
        keys, confirm = own_keys(self.person), reverse("account_reauthenticate")
        rows = [
            {
                "connector": connector,
                "key": keys.get(connector.pk),
                "form": OwnKeyForm(connector),
                "confirm_url": f"{confirm}?{urlencode({'next': page_urls.own_key(connector.slug)})}",
            }
            for connector in connectors_wanting_own_key(self.by).order_by("name", "pk")
        ]
        return {"rows": rows}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        connector = visible_connectors().fetch(slug=printable(request.POST.get("connector", ""), 200))
        self.by.require_session("add a key", recent=True)
        if not connectors_wanting_own_key(self.by).filter(pk=connector.pk).exists():
            raise Invalid(f"{connector} does not take your own key at present.")
        return self.submit(OwnKeyForm(connector, request.POST), partial(self._save, connector), name="sent")

    def _save(self, connector: Connector, form: OwnKeyForm) -> str:
        try:
            tested = save_own_key(connector, Secret(form.cleaned_data["key"]), by=self.by)
        except Problem as problem:
            # The system's being down is no fault of this page, which a proxy would replace on a 502.
            raise Invalid.field("key", problem.message) from None
        verdict = "works, and is saved" if tested else "is saved. Patchbay has no way to test it before its first call"
        self.say(f"Your key for {connector} {verdict}.")
        return "/profile/connections"


class RemoveOwnKey(ActionView):
    def act(self) -> str:
        connector = visible_connectors().fetch(slug=self.kwargs["slug"])
        alias = printable(self.request.POST.get("alias", ""), 80)
        remove_own_key(connector, by=self.by, alias=alias)
        self.say(
            f"Disconnected {alias or connector}." if connector.uses_oauth else f"Removed your key for {connector}."
        )
        return "/profile/connections"
