"""The bases of every page: they sign in, translate `Problem`s and answer htmx, so that a page only calls actions."""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any, ClassVar

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import View
from django_htmx.http import HttpResponseClientRedirect, reswap, retarget
from render_block import render_block_to_string

from connectors.console.pages import receipts, typed_input
from connectors.console.pages.problems import (
    REAUTHENTICATION_REQUIRED,
    SHARED_KEY_WARNING,
    SharedKeyWarning,
    problem_page,
    show_on_form,
)
from people.changes import changing
from people.errors import Forbidden, NotFound, Problem
from people.middleware import PageRequest
from people.models import Person
from people.presses import repeatable
from people.principal import Principal

Outcome = str | HttpResponseBase | None
"""Where to go after a change: an address, a whole response, or None for the page that the person was on."""


class PageView(View):
    request: PageRequest
    template_name = ""
    fragments: ClassVar[tuple[str, ...]] = ()
    """Blocks of the template that are rendered alone when htmx targets the element with the same id."""
    needs_recent_sign_in = False
    """Asks for the password before the page is shown."""
    saves_under_lock = False
    """A post reads and saves in one turn, and is undone if refused. Not for a page that waits on the network."""
    understood = False
    """Whether the shared-key warning that the action raises is the one whose box was ticked."""

    def load(self) -> None:
        """Fetches and authorises what the address names. Runs before every handler."""

    def get_context(self) -> dict[str, Any]:
        return {}

    def facts_to_approve(self) -> dict[str, str]:
        """What a button on this page approves, in words, by label. `require_as_shown` holds the button to it."""
        return {}

    @cached_property
    def receipt(self) -> str:
        """Forms post it by themselves. Give a `post_button` `as_shown=view.receipt`."""
        facts = self.facts_to_approve()
        return receipts.receipt_for(facts) if facts else ""

    def require_as_shown(self, only: Collection[str] | None = None) -> None:
        """Call it inside `changing`, together with the action."""
        if receipt := self.request.POST.get(receipts.FIELD):
            receipts.require_same(receipt, self.facts_to_approve(), only)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.render()

    @property
    def by(self) -> Principal:
        return self.request.principal

    @property
    def person(self) -> Person:
        return self.by.require_session("open this page")

    @property
    def query(self) -> str:
        """What was typed in the search box."""
        return " ".join(self.request.GET.get("q", "")[:200].split())

    @property
    def is_htmx(self) -> bool:
        return "HX-Request" in self.request.headers

    def came_from(self) -> str:
        """The page that the person is looking at, which is safe to fetch again."""
        if self.request.method == "GET" and not self.is_htmx:
            return self.request.get_full_path()
        referrer = self.request.headers.get("Referer", "")
        if url_has_allowed_host_and_scheme(referrer, {self.request.get_host()}):
            return referrer
        return self.request.get_full_path() if "get" in self.http_method_names else "/"

    def render(self, *, status: int = 200, fragment: str = "", **extra: Any) -> HttpResponse:
        receipt = self.receipt  # Read first, so that it never covers more than the page shows.
        context = {"view": self, "by": self.by, **self.get_context(), **extra}
        typed_input.send_out(context, self.request, receipt)
        target = self.request.headers.get("HX-Target", "")
        if block := fragment or (target if target in self.fragments else ""):
            html = render_block_to_string(self.template_name, block, context, self.request)
            response = HttpResponse(html, status=status)
        else:
            response = render(self.request, self.template_name, context, status=status)
        if status >= 400:
            response["Patchbay-Swap"] = "true"
        return response

    def submit(self, form: BaseForm, save: Callable[[Any], Outcome], *, name: str = "form") -> HttpResponseBase:
        """Calls `save(form)` if the form is valid. Otherwise, or if the action refuses, shows the form again."""
        typed_input.take_in(form, self.request)
        if not form.is_valid():
            return self._show_again(form, name, 400)
        cleaned = form.cleaned_data

        def attempt() -> Outcome:
            form.cleaned_data = dict(cleaned)
            return save(form)

        try:
            return self.go(self._heeding_warning(attempt))
        except Problem as problem:
            if isinstance(problem, NotFound) or problem.code == REAUTHENTICATION_REQUIRED:
                raise
            show_on_form(form, problem, self.by)
            return self._show_again(form, name, problem.status)

    def _heeding_warning(self, act: Callable[[], Outcome]) -> Outcome:
        """A tick answers the warning that was shown, so the action is first asked what it would warn of now."""
        tick = self.request.POST.get("understood")
        self.understood = tick is not None and not SharedKeyWarning.is_mark(tick)
        try:
            return act()
        except Problem as problem:
            if problem.code != SHARED_KEY_WARNING or tick != SharedKeyWarning(problem.message, True).mark:
                raise
        self.understood = True
        return act()

    def _show_again(self, form: BaseForm, name: str, status: int) -> HttpResponse:
        context: dict[str, Any] = {name: form}
        return self.render(status=status, **context)

    def go(self, outcome: Outcome) -> HttpResponseBase:
        return outcome if isinstance(outcome, HttpResponseBase) else HttpResponseRedirect(outcome or self.came_from())

    def say(self, message: str) -> None:
        """Tells the person, on the next page, what was done."""
        messages.success(self.request, message)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = self._answer(request, *args, **kwargs)
        if self.is_htmx and isinstance(response, HttpResponseRedirect):
            response = HttpResponseClientRedirect(response.url)
        response.done_url = getattr(self, "cancel_url", "")  # type: ignore[attr-defined]
        add_never_cache_headers(response)
        return response

    def _answer(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            typed_input.hold(request)
            return redirect_to_login(self.came_from())
        if not hasattr(request, "principal"):
            if request.user.is_staff and request.path == "/" and not self.request.needing_sso:
                return HttpResponseRedirect(reverse("admin:index"))
            return render(request, "console/no_organisation.html", status=403)
        try:
            handle = partial(self._handle, request, *args, **kwargs)
            return self._in_one_turn(handle) if self.saves_under_lock and request.method == "POST" else handle()
        except Problem as problem:
            if problem.code != REAUTHENTICATION_REQUIRED:
                return self.refuse(problem)
            # allauth's own decorator would keep the POST in the session with its keys unsealed, and send it again.
            if request.method == "POST":
                typed_input.hold(request)
                messages.info(request, "Nothing was saved yet. Confirm that it is you, then try again.")
            return redirect_to_login(self.came_from(), reverse("account_reauthenticate"))

    def _handle(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.load()
        if self.needs_recent_sign_in:
            self.by.require_session("go on", recent=True)
        return super().dispatch(request, *args, **kwargs)

    def _in_one_turn(self, handle: Callable[[], HttpResponseBase]) -> HttpResponseBase:
        with changing(self.by):
            response = handle()
            if response.status_code >= 400:
                transaction.set_rollback(True)
        return response

    def refuse(self, problem: Problem) -> HttpResponseBase:
        return problem_page(self.request, problem)


class FormPage(PageView):
    """One form. With no template of its own it is drawn from `title`, `purpose`, `submit_label` and `cancel_url`."""

    template_name = "console/form_page.html"
    form_class: type[BaseForm]
    title = ""
    purpose = ""
    submit_label = "Save"
    cancel_url = ""

    def get_form_kwargs(self) -> dict[str, Any]:
        """Such as `initial`."""
        return {}

    def save(self, form: Any) -> Outcome:
        raise NotImplementedError

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.render(form=self.form_class(**self.get_form_kwargs()))

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.submit(self.form_class(data=request.POST, files=request.FILES, **self.get_form_kwargs()), self.save)


class ActionView(PageView):
    """What a button posts to. Never post a key to one: the shared-key warning sends the fields back to the browser."""

    http_method_names = ["post"]

    def act(self) -> Outcome:
        raise NotImplementedError

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.go(self._heeding_warning(self.act))

    def came_from(self) -> str:
        """Never this view's own address, where the shared-key warning is shown."""
        address = self.request.POST.get("came_from", "")
        if not url_has_allowed_host_and_scheme(address, {self.request.get_host()}):
            address = super().came_from()
        return address

    def refuse(self, problem: Problem) -> HttpResponseBase:
        if problem.code == SHARED_KEY_WARNING:
            return self._warn(problem)
        if self.is_htmx or isinstance(problem, Forbidden | NotFound):
            return super().refuse(problem)
        messages.error(self.request, problem.message)
        return repeatable(self.go(None))

    def _warn(self, problem: Problem) -> HttpResponse:
        fields = self.request.POST.copy()
        fields.pop("csrfmiddlewaretoken", None)
        fields.pop("understood", None)
        fields["came_from"] = self.came_from()
        self.template_name = "console/shared_key_warning.html"
        response = self.render(
            status=problem.status,
            fragment="content" if self.is_htmx else "",
            warning=SharedKeyWarning(problem.message, self.by.is_admin),
            posted=[(name, value) for name, values in fields.lists() for value in values],
            back=self.came_from(),
        )
        return reswap(retarget(response, "#main"), "innerHTML")
