from django.urls import include, path

from connectors.console.pages import rules
from connectors.console.pages.usage.page import UsagePage

urlpatterns = [
    path("", include("connectors.console.pages.activity.urls")),
    path("", include("connectors.console.pages.ask.urls")),
    path("", include("connectors.console.pages.audit.urls")),
    path("", include("connectors.console.pages.clients.urls")),
    path("", include("connectors.console.pages.connectors.urls")),
    path("", include("connectors.console.pages.destinations.urls")),
    path("", include("connectors.console.pages.people.urls")),
    path("", include("connectors.console.pages.webhooks.urls")),
    path("", include("connectors.console.pages.sso.urls")),
    path("rules", rules.RuleList.as_view(), name="rules"),
    path("rules/new", rules.Editor.as_view(), name="rule-new"),
    path("rules/<str:id>", rules.Editor.as_view(), name="rule"),
    path("rules/<str:id>/delete", rules.DeleteRule.as_view(), name="rule-delete"),
    path("usage", UsagePage.as_view()),
]
