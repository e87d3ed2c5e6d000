from django.urls import path

from connectors.console.api.people import agents, delegations, language_models, me, people, teams, tokens

urlpatterns = [
    path("agents", agents.Agents.as_view()),
    path("agents/<str:slug>", agents.OneAgent.as_view()),
    path("agents/<str:slug>/copy", agents.AgentCopy.as_view()),
    path("delegations", delegations.Delegations.as_view()),
    path("delegations/<str:id>", delegations.OneDelegation.as_view()),
    path("grants", teams.Grants.as_view()),
    path("grants/<str:id>", teams.OneGrant.as_view()),
    path("inbox", me.Inbox.as_view()),
    path("inbox/read", me.InboxRead.as_view()),
    path("inbox/<str:id>/read", me.NoticeRead.as_view()),
    path("invitations", people.Invitations.as_view()),
    path("invitations/<str:id>", people.OneInvitation.as_view()),
    path("invitations/<str:id>/renew", people.InvitationRenewal.as_view()),
    path("me", me.Me.as_view()),
    path("me/front-ends", me.FrontEnds.as_view()),
    path("me/front-ends/<str:id>", me.OneFrontEnd.as_view()),
    path("models", language_models.Models.as_view()),
    path("models/<str:id>", language_models.OneModel.as_view()),
    path("models/<str:id>/test", language_models.ModelTest.as_view()),
    path("organisation", me.OwnOrganisation.as_view()),
    path("people", people.People.as_view()),
    path("people/<str:id>", people.OnePerson.as_view()),
    path("teams", teams.Teams.as_view()),
    path("teams/<str:id>", teams.OneTeam.as_view()),
    path("tokens", tokens.Tokens.as_view()),
    path("tokens/<str:id>", tokens.OneToken.as_view()),
]
