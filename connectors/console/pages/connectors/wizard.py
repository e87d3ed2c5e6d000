"""The wizard's frame and its first three steps: ordinary views over the draft, which holds every answer."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase

from connectors.console.pages.base import FormPage, Outcome
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.oauth import leave_to_sign_in
from connectors.console.pages.connectors.paste import PasteConfig
from connectors.console.pages.connectors.setting_forms import SettingsForm, SignInForm, WhoseKeyForm, setting_field
from connectors.console.pages.connectors.sources import SOURCE_STEPS
from connectors.console.pages.fields import SecretField
from connectors.registry import catalogue
from connectors.registry.access import managed_connectors, may_add_connectors, refuse
from connectors.registry.actions.connectors import change_connector, create_connector
from connectors.registry.actions.keys import keys_of
from connectors.registry.client_config import is_client_config
from connectors.registry.connector_settings import clean_settings, settings_of
from connectors.registry.hidden import shown_address
from connectors.registry.listing.actions import ListingOutcome, run_test, try_planned
from connectors.registry.models import Connection, Connector, KeyFormat, KeyMode, State
from connectors.registry.oauth.authorize import ReturnPage, check_service
from connectors.registry.oauth.clients import setup_of
from connectors.registry.oauth.discovery import NotSignedIn, find_service
from connectors.registry.oauth.options import signs_in_as_client
from connectors.registry.overview import answered_steps, first_open_step, own_keys
from connectors.registry.permissions import why_not_set
from people import page_urls
from people.changes import changing, rehearsing
from people.errors import Invalid
from people.principal import Principal
from vault.secret import Secret

STEPS = {
    1: "Where is it?",
    2: "How does it sign in?",
    3: "Whose key is used?",
    4: "Which tools?",
    5: "Who gets them?",
}


def step_url(connector: Connector, step: int | str) -> str:
    return page_urls.connector(connector.slug, f"setup/{step}")


def _test_address(connector: Connector, by: Principal) -> str:
    outcome = run_test(connector, by=by)
    return step_url(connector, 2 if outcome.ok or outcome.needs_key else 1)


def _as_client_config(request: HttpRequest) -> HttpResponseBase | None:
    return PasteConfig.as_view()(request) if is_client_config(request.POST.get("address", "")) else None


class NewConnector(FormPage):
    template_name = "console/connectors/wizard/address.html"
    step = 1

    def load(self) -> None:
        refuse("" if may_add_connectors(self.by) else "Only an admin or a manager can add a connector.")
        self.connection = None
        if chosen := self.request.GET.get("connection"):
            self.by.require_admin("take over an existing connection")
            self.connection = Connection.objects.fetch(pk=chosen)
        self.sources = [source for source in SOURCE_STEPS.values() if source.is_offered(self.by)]
        if self.connection:
            self.sources = [SOURCE_STEPS[self.connection.kind]]
        source = next((it for it in self.sources if it.kind == self.request.GET.get("kind")), self.sources[0])
        self.source = source.at(self.request, None)
        self.form_class = self.source.form_class
        self.catalogue = catalogue.entries() if self.source.kind == "mcp" and not self.connection else {}
        self.preset = self.catalogue.get(self.request.GET.get("server", ""))

    def get_form_kwargs(self) -> dict[str, Any]:
        initial: dict[str, Any] = {}
        if self.connection:
            initial = {"address": self.connection.address, "secret_address": self.connection.secret_address}
        if name := self.request.GET.get("name"):
            initial["name"] = name
        if self.preset:
            initial = {"name": self.preset.name, "address": self.preset.address}
        return {"initial": self.source.initial() | initial, **self.source.form_options(self.by)}

    def get_context(self) -> dict[str, Any]:
        drafts = managed_connectors(self.by).filter(created_by=self.person, state=State.DRAFT)
        return {
            "steps": [{"number": number, "label": label} for number, label in STEPS.items()],
            "catalogue": self.catalogue.values(),
            "drafts": drafts.filter(status__review_asked_at=None).order_by("-pk")[:5],
        }

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return _as_client_config(request) or super().post(request, **kwargs)

    def save(self, form: SettingsForm) -> str:
        if next_part := self.source.detour(form, self.request):
            return next_part
        wanted = clean_settings({"kind": self.source.kind, **self.source.settings(form)})
        # The lock makes the second of two racing submissions find what the first one saved.
        with changing(self.by):
            connector = self._begun_already(**wanted) or self._create(**wanted)
        return _test_address(connector, self.by)

    def _create(self, name: str, address: str, **others: Any) -> Connector:
        if self.connection and self.connection.address == address:
            return create_connector(by=self.by, name=name, connection=self.connection, **others)
        return create_connector(by=self.by, name=name, address=address, **others)

    def _begun_already(self, name: str, address: str, kind: str, **others: Any) -> Connector | None:
        """Their own empty draft of this name, when the form repeats its address or corrects one that never answered."""
        theirs = managed_connectors(self.by).filter(created_by=self.person, connection__kind=kind)
        drafts = theirs.filter(state=State.DRAFT, status__review_asked_at=None, toolsets=None)
        draft = next((draft for draft in drafts if draft.name.casefold() == name.casefold()), None)
        if draft is None or draft.oauth_client or keys_of(draft).exists() or draft.tools.filter(on=True).exists():
            return None
        shown = shown_address(address, self.by.organisation.pk, whole=others.get("secret_address", False))
        if draft.connection.address != shown:
            if draft.status.reached or self.connection:
                return None
            others["address"] = address
        draft = change_connector(draft, by=self.by, name=name, **others)
        messages.info(self.request, f"You had already begun {draft}, so this carries on with that draft.")
        return draft


class WizardStep(ConnectorView, FormPage):
    step: ClassVar[int]
    has_form = True

    def load(self) -> None:
        super().load()
        self.answered = answered_steps(self.connector)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not self.is_draft:
            return self.go(self.url)
        if not self._is_open(self.step):
            return self.go(step_url(self.connector, first_open_step(self.connector)))
        return super().get(request, **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        # A wizard left open in another tab must not rewrite a connector that has gone live.
        if self.is_draft:
            return super().post(request, **kwargs)
        messages.info(request, f"Nothing was saved, because {self.connector} is no longer a draft. Change it here.")
        return self.go(self.url)

    @property
    def is_leaving(self) -> bool:
        """Finish later saves what was entered, and asks for nothing more."""
        return "finish_later" in self.request.POST

    def submit(self, form: BaseForm, save: Callable[[Any], Outcome], *, name: str = "form") -> HttpResponseBase:
        if not self.is_leaving:
            return super().submit(form, save, name=name)
        if not (form.has_changed() or any(posted.endswith("-kept") for posted in self.request.POST)):
            return self.go(self.url)

        def save_and_leave(form: BaseForm) -> str:
            save(form)
            self.say("Saved. Continue setup takes you back.")
            return self.url

        return super().submit(form, save_and_leave, name=name)

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "asker": self.standing}

    def get_context(self) -> dict[str, Any]:
        steps = [
            {
                "number": number,
                "label": label,
                "done": self.answered[number],
                "url": step_url(self.connector, number) if self._is_open(number) else "",
            }
            for number, label in STEPS.items()
        ]
        return {"steps": steps, "previous": step_url(self.connector, self.step - 1) if self.step > 1 else ""}

    @property
    def suggestion(self) -> dict[str, str]:
        """The way of signing in that the server asked for, unless it is already chosen or out of their hands."""
        header, present = self.connector.status.suggested_header, self.connector.connection
        known = self.connector.status.offers_oauth or self.preset or self.described
        if self.connector.uses_oauth or (known and not self.answered[2]):
            return {}
        taken = self.answered[2] and present.header.lower() == header.lower() and present.key_format != KeyFormat.NONE
        if not header or taken or any(why_not_set(self.standing, name) for name in ("header", "key_format")):
            return {}
        return {
            "header": header,
            "key_format": KeyFormat.BEARER if header.lower() == "authorization" else KeyFormat.RAW,
        }

    @property
    def preset(self) -> catalogue.CatalogueEntry | None:
        return catalogue.entry_at(self.connector.connection.address)

    @cached_property
    def described(self) -> dict[str, Any]:
        return SOURCE_STEPS[self.connector.connection.kind].sign_in(self.connector)

    @property
    def holds_keys(self) -> bool:
        return keys_of(self.connector).exists()

    def rehearse(self, change: Callable[[], Connector]) -> tuple[Connector, bool]:
        """The connector as it would be, and whether that destroys a key. If so, its sign-in service must answer."""
        with rehearsing(self.by):
            held = keys_of(self.connector).exclude(sealed=b"")
            before, planned = held.count(), change()
            destroys = held.count() < before
            setup = setup_of(planned) if destroys and planned.uses_oauth else None
        if setup:
            try:
                find_service(planned, setup)
            except NotSignedIn as problem:
                raise Invalid(f"Nothing was saved, because nobody could sign in. {problem.message}") from None
        return planned, destroys

    def _is_open(self, step: int) -> bool:
        return all(self.answered[earlier] for earlier in range(1, step))


class ContinueSetup(ConnectorView):
    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.go(step_url(self.connector, first_open_step(self.connector)) if self.is_draft else self.url)


class AddressStep(WizardStep):
    template_name = "console/connectors/wizard/address.html"
    step = 1

    def load(self) -> None:
        super().load()
        self.source = SOURCE_STEPS[self.connector.connection.kind].at(self.request, self.connector)
        self.form_class = self.source.form_class

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), **self.source.form_options(self.by)}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return _as_client_config(request) or super().post(request, **kwargs)

    def save(self, form: SettingsForm) -> str:
        return _test_address(change_connector(self.connector, by=self.by, **self.source.settings(form)), self.by)


class SignInStep(WizardStep):
    form_class = SignInForm
    step = 2

    def load(self) -> None:
        super().load()
        self.template_name = SOURCE_STEPS[self.connector.connection.kind].sign_in_template

    def get_form_kwargs(self) -> dict[str, Any]:
        likely = {"key_format": KeyFormat.NONE} if self.connector.status.passed else self.suggestion
        if self.preset:
            likely = self.preset.sign_in
        elif self.connector.status.offers_oauth:
            likely = {"key_format": KeyFormat.OAUTH}
        initial: dict[str, Any] = {} if self.answered[2] else dict(self.described or likely)
        # The form saves only a client that differs from its initial one, so a suggested one is just shown.
        initial.pop("oauth_client", None)
        client = self.described.get("oauth_client")
        if client and self.request.method == "GET" and not self.connector.oauth_client:
            initial["oauth_client"] = client
        return {**super().get_form_kwargs(), "initial": initial}

    def save(self, form: SignInForm) -> str:
        change = partial(change_connector, self.connector, by=self.by, understood=self.understood, **form.settings())
        self.rehearse(change)
        connector = change()
        if connector.uses_oauth and not self.is_leaving:
            self.load()
            try:
                check_service(connector, by=self.by)
            except NotSignedIn as problem:
                raise Invalid(f"Your answers are saved, but nobody can sign in yet. {problem.message}") from None
        if connector.connection.key_format != KeyFormat.NONE:
            return step_url(connector, 3)
        outcome = run_test(connector, by=self.by)
        self.report(outcome)
        return step_url(connector, 4 if outcome.ok else 2)


class KeyForm(WhoseKeyForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.initial["kind"] != "stdio":
            self.fields["acting_for_header"] = setting_field("acting_for_header")
        self.fields["key"] = SecretField(
            label="Key",
            required=False,
            help_text="Paste it from the system's own settings. It is stored encrypted, and never shown to anyone.",
        )


class KeyStep(WizardStep):
    form_class = KeyForm
    step = 3

    def load(self) -> None:
        super().load()
        self.template_name = SOURCE_STEPS[self.connector.connection.kind].key_template

    @property
    def has_key(self) -> bool:
        return self._has_key(self.connector)

    @property
    def key_is_locked(self) -> bool:
        return bool(self.overview.company_key and why_not_set(self.standing, "company_key"))

    def save(self, form: KeyForm) -> str | HttpResponseBase:
        settings = form.settings()
        key = Secret(settings.pop("key"))
        change = partial(change_connector, self.connector, by=self.by, understood=self.understood, **settings)
        planned, destroys = self.rehearse(change)
        if planned.key_mode == KeyMode.EACH_PERSON != self.connector.key_mode and self.overview.company_key:
            self.by.require_session("add a key", recent=True)
        if self.is_leaving and (planned.uses_oauth or not (key or destroys)):
            return step_url(change(), 3)
        if planned.uses_oauth:
            return self._connect(change())
        if key and planned.key_mode != KeyMode.EACH_PERSON and self.key_is_locked:
            messages.info(self.request, "The saved key was kept. Only an admin can replace it.")
            key = Secret("")
        if not (key or self._has_key(planned) or planned.connection.key_format == KeyFormat.NONE):
            raise Invalid.field("key", "Paste the key, so that Patchbay can test it.")
        if settings_of(planned) != settings_of(self.connector):
            self._require_passed(try_planned(planned, by=self.by, key=key or None))
        self.report(self._require_passed(run_test(change(), by=self.by, key=key or None)))
        return step_url(planned, 4)

    def _require_passed(self, outcome: ListingOutcome) -> ListingOutcome:
        if not outcome.ok:
            self.load()
            raise Invalid.field("key", outcome.message) if outcome.needs_key else Invalid(outcome.message)
        return outcome

    def _connect(self, connector: Connector) -> str | HttpResponseBase:
        for_company = connector.key_mode != KeyMode.EACH_PERSON
        held = self.overview.company_key if for_company else own_keys(self.person).get(connector.pk)
        connected = held is not None and held.works and not held.lacking and "again" not in self.request.POST
        later = connector.lists_without_a_key and "later" in self.request.POST
        if not (connected or later or signs_in_as_client(connector.oauth_client)):
            try:
                return leave_to_sign_in(self, connector, for_company=for_company, return_to=ReturnPage.WIZARD)
            except NotSignedIn as problem:
                raise Invalid(problem.message) from None
        outcome = run_test(connector, by=self.by)
        if not outcome.ok:
            raise Invalid(outcome.message)
        self.report(outcome)
        return step_url(connector, 4)

    def _has_key(self, connector: Connector) -> bool:
        if connector.key_mode == KeyMode.EACH_PERSON:
            return connector.pk in own_keys(self.person)
        return self.overview.company_key is not None
