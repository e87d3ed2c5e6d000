from django.urls import path

from connectors.console.pages.webhooks import views

_ONE = "agents/<str:slug>/webhooks/<str:id>"

urlpatterns = [
    path("agents/<str:slug>/webhooks", views.WebhookList.as_view()),
    path("agents/<str:slug>/webhooks/new", views.NewWebhook.as_view()),
    path(_ONE, views.WebhookPage.as_view()),
    path(f"{_ONE}/settings", views.ChangeWebhook.as_view()),
    path(f"{_ONE}/secret", views.RotateSecret.as_view()),
    path(f"{_ONE}/pause", views.PauseWebhook.as_view()),
    path(f"{_ONE}/resume", views.PauseWebhook.as_view(paused=False)),
    path(f"{_ONE}/test", views.SendSample.as_view()),
    path(f"{_ONE}/delete", views.DeleteWebhook.as_view()),
    path(f"{_ONE}/deliveries/<str:delivery>/retry", views.OfferAgain.as_view()),
    path(f"{_ONE}/deliveries/<str:delivery>/discard", views.Discard.as_view()),
]
