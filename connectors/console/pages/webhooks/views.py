"""An agent's webhooks, and what each has been sent."""

from hashlib import sha256
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Q
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from connectors.broker.webhooks import actions, intake, leases
from connectors.broker.webhooks.models import OPEN, Delivery, DeliveryState, Webhook
from connectors.console.pages.base import ActionView, FormPage, Outcome
from connectors.console.pages.pagination import newest_first
from connectors.console.pages.people.agents import AgentView
from connectors.console.pages.webhooks import forms
from connectors.toolsets.shared_key import agents_with_tokens
from people import access


class WebhooksView(AgentView):
    """For those who manage the agent or read the audit log."""

    managers_only = False
    admins_only_to = ""

    def load(self) -> None:
        super().load()
        if not self.in_full:
            access.require_manager(self.by, self.agent.team_id, "see its webhooks")
        if "id" in self.kwargs:
            self.webhook = Webhook.objects.including("agent").fetch(agent=self.agent, pk=self.kwargs["id"])
            self.page = actions.page_of(self.webhook)
        else:
            self.page = f"{self.address}/webhooks"
        if self.admins_only_to:
            self.by.require_admin(self.admins_only_to)


class WebhookList(WebhooksView):
    template_name = "console/webhooks/list.html"

    def get_context(self) -> dict[str, Any]:
        webhooks = self.agent.webhooks.order_by("name").annotate(
            latest=Max("deliveries__received_at"),
            open=Count("deliveries", filter=Q(deliveries__state__in=OPEN)),
            failed=Count("deliveries", filter=Q(deliveries__state=DeliveryState.FAILED)),
        )
        return {"agent": self.agent, "webhooks": webhooks}


class WebhookPage(WebhooksView):
    template_name = "console/webhooks/webhook.html"

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        """The open page asks again and again, and is redrawn only when a delivery has changed."""
        page = newest_first(request, self.webhook.deliveries.defer("sealed"))
        shown = sha256(repr([(it.pk, it.state, it.attempts) for it in page]).encode()).hexdigest()
        if request.headers.get("Patchbay-Shown") == shown:
            return HttpResponse(status=204)
        return self.render(page=page, shown=shown)

    def get_context(self) -> dict[str, Any]:
        post = f'curl -sS -H "Authorization: Bearer $PATCHBAY_TOKEN" \\\n  "{settings.PUBLIC_URL}/api/deliveries'
        return {
            "agent": self.agent,
            "webhook": self.webhook,
            "url": actions.address_of(self.webhook),
            "has_collector": self.webhook.run_here or self.agent.pk in agents_with_tokens(),
            "collect": post + '/collect" -d \'{"wait": 30}\'',
            "done": post + '/DELIVERY_ID/done" -X POST',
        }


class WebhookForm(WebhooksView, FormPage):
    template_name = "console/webhooks/form.html"

    def load(self) -> None:
        super().load()
        self.cancel_url = self.page

    def reveal(self, made: actions.WithSecret, done: str) -> str | HttpResponse:
        page = actions.page_of(made.webhook)
        if made.secret is None:
            self.say(done)
            return page
        return self.render(secret=made.secret.reveal(), url=actions.address_of(made.webhook), next=page)


class NewWebhook(WebhookForm):
    form_class, admins_only_to = forms.NewWebhookForm, "add a webhook"
    title, submit_label = "Add a webhook", "Add webhook"
    purpose = (
        "Each signed message starts one run that nobody asked for. It uses the company's keys without naming a "
        "person, and never a person's own key. Its writes wait for approval, unless they were approved ahead."
    )

    def save(self, form: BaseForm) -> Outcome:
        made = actions.create_webhook(self.agent, by=self.by, **form.cleaned_data)
        return self.reveal(made, f"Added {made.webhook}. Give its address to the sender.")


class ChangeWebhook(WebhookForm):
    form_class, admins_only_to = forms.ChangeForm, "change a webhook"
    title, purpose = "Change this webhook", "Its address and its secret stay the same."
    saves_under_lock = True

    def get_form_kwargs(self) -> dict[str, Any]:
        initial = {name: getattr(self.webhook, name) for name in self.form_class.base_fields}
        return {"scheme": self.webhook.scheme, "initial": initial}

    def save(self, form: BaseForm) -> Outcome:
        self.say(f"Saved {actions.change_webhook(self.webhook, by=self.by, **form.cleaned_data)}.")
        return self.page


class RotateSecret(WebhookForm):
    form_class, admins_only_to = forms.RotationForm, "change a webhook's secret"
    title = submit_label = "Change the secret"
    purpose = "The address stays the same."

    def save(self, form: BaseForm) -> Outcome:
        return self.reveal(
            actions.rotate_secret(self.webhook, by=self.by, **form.cleaned_data), "Saved the new secret."
        )


class PauseWebhook(WebhooksView, ActionView):
    paused = True

    def act(self) -> str:
        actions.change_webhook(self.webhook, by=self.by, paused=self.paused)
        self.say(f"{'Paused' if self.paused else 'Resumed'} {self.webhook}.")
        return self.page


class SendSample(WebhooksView, ActionView):
    def act(self) -> str:
        intake.send_sample(self.webhook, by=self.by)
        self.say(f"A test delivery is waiting for {self.agent}.")
        return self.page


class DeleteWebhook(WebhooksView, ActionView):
    def act(self) -> str:
        actions.delete_webhook(self.webhook, by=self.by)
        self.say(f"Deleted {self.webhook}.")
        return f"{self.address}/webhooks"


class OfferAgain(WebhooksView, ActionView):
    def act(self) -> str:
        leases.offer_again(Delivery.objects.fetch(webhook=self.webhook, pk=self.kwargs["delivery"]), by=self.by)
        self.say(f"The delivery is waiting for {self.agent} again.")
        return self.page


class Discard(WebhooksView, ActionView):
    admins_only_to = "discard a delivery"

    def act(self) -> str:
        leases.finish(Delivery.objects.fetch(webhook=self.webhook, pk=self.kwargs["delivery"]), by=self.by)
        self.say("Discarded the delivery.")
        return self.page
