from django.urls import path

from connectors.console.api.audit import events, retention

urlpatterns = [
    path("audit/events", events.Events.as_view()),
    path("audit/export", events.Export.as_view()),
    path("audit/chain", retention.OwnChain.as_view()),
    path("audit/calls/<str:id>/arguments", retention.KeptArguments.as_view()),
]
