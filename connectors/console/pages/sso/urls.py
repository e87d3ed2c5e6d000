from django.urls import path

from connectors.console.pages.sso import scim, settings, sign_in

urlpatterns = [
    path("sso", sign_in.choose),
    path("sso/<str:slug>", sign_in.start),
    path("sso/<str:slug>/callback", sign_in.callback),
    path("sso/<str:slug>/confirm", sign_in.confirm),
    path("organisation/sso", settings.SsoPage.as_view()),
    path("organisation/sso/provider", settings.EditProvider.as_view(), name="sso-provider"),
    path("organisation/sso/remove", settings.RemoveProvider.as_view(), name="sso-remove"),
    path("organisation/sso/require", settings.Require.as_view(), name="sso-require"),
    path("organisation/sso/groups/new", settings.MapGroup.as_view(), name="sso-group-new"),
    path("organisation/sso/groups/<str:id>/remove", settings.UnmapGroup.as_view(), name="sso-group-remove"),
    path("organisation/scim", scim.ScimPage.as_view()),
    path("organisation/scim/tokens/new", scim.NewScimTokenPage.as_view(), name="scim-token-new"),
    path("organisation/scim/tokens/<str:id>/revoke", scim.RevokeScimToken.as_view(), name="scim-token-revoke"),
]
