from django.urls import path

from connectors.console.pages.destinations import views

urlpatterns = [
    path("destinations", views.DestinationList.as_view()),
    path("destinations/new", views.NewDestination.as_view()),
    path("destinations/<str:id>", views.DestinationPage.as_view()),
    path("destinations/<str:id>/settings", views.ChangeDestination.as_view()),
    path("destinations/<str:id>/test", views.SendTest.as_view()),
    path("destinations/<str:id>/delete", views.DeleteDestination.as_view()),
]
