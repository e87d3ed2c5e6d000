from django.urls import include, path

from connectors.broker.webhooks import api
from connectors.console.api import audit, destinations, webhooks

urlpatterns = [
    path("", include("connectors.console.api.people.urls")),
    path("", include("connectors.console.api.connectors.urls")),
    path("", include("connectors.console.api.sso.urls")),
    path("audit/events", audit.Events.as_view()),
    path("audit/export", audit.Export.as_view()),
    path("audit/chain", audit.OwnChain.as_view()),
    path("audit/calls/<str:id>/arguments", audit.KeptArguments.as_view()),
    path("destinations", destinations.Destinations.as_view()),
    path("destinations/<str:id>", destinations.OneDestination.as_view()),
    path("destinations/<str:id>/test", destinations.SendTest.as_view()),
    path("hooks/<str:id>", api.Hook.as_view()),
    path("deliveries/collect", api.Collect.as_view()),
    path("deliveries/<str:id>/done", api.Done.as_view()),
    path("deliveries/<str:id>/extend", api.Extend.as_view()),
    path("deliveries/<str:id>/retry", webhooks.OfferAgain.as_view()),
    path("webhooks", webhooks.Webhooks.as_view()),
    path("webhooks/<str:id>", webhooks.OneWebhook.as_view()),
    path("webhooks/<str:id>/rotate", webhooks.Rotate.as_view()),
    path("webhooks/<str:id>/test", webhooks.SendSample.as_view()),
    path("webhooks/<str:id>/deliveries", webhooks.Deliveries.as_view()),
]
