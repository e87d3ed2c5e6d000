from django.urls import path

from people import views

urlpatterns = [
    path("accounts/email/", views.own_email, name="account_email"),
    path("invitations/<str:token>", views.invitation, name="invitation_link"),
    path("login-link/<str:token>", views.login_link, name="login_link"),
    path("setup/<str:token>", views.setup, name="setup_link"),
]
