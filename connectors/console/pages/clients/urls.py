from django.urls import path

from connectors.console.pages.clients import consent, mine

urlpatterns = [
    path("oauth/authorize", consent.ConsentPage.as_view()),
    path("my-agents", mine.MyAgents.as_view()),
    path("my-agents/<str:slug>", mine.MyAgent.as_view(), name="my-agent"),
    path("profile/clients", mine.Clients.as_view()),
    path("profile/clients/new-chat", mine.NewChat.as_view(), name="client-new-chat"),
    path("profile/clients/new-chat/<str:id>", mine.StartAfresh.as_view(), name="client-start-afresh"),
    path("profile/clients/<str:id>/revoke", mine.RevokeClient.as_view(), name="client-revoke"),
]
