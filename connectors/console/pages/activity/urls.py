from django.urls import path

from connectors.console.pages.activity import access, approvals, card, explain, home, standing, toast

urlpatterns = [
    path("", home.Home.as_view(), name="home"),
    path("approvals", approvals.Queue.as_view(), name="approvals"),
    path("approvals/waiting", toast.Poll.as_view(), name="approvals-poll"),
    path("approvals/<str:approval_id>", card.ApprovalPage.as_view(), name="approval"),
    path("profile/approvals", standing.Own.as_view(), name="standing-approvals"),
    path("profile/approvals/<str:standing_id>/withdraw", standing.Withdraw.as_view(), name="standing-withdraw"),
    path("standing-approvals", standing.Visible.as_view()),
    path("standing-approvals/<str:standing_id>", standing.One.as_view(), name="standing-approval"),
    path("agents/<str:slug>/standing-approvals", standing.OfAgent.as_view()),
    path("agents/<str:slug>/standing-approvals/new", standing.New.as_view()),
    path("inbox", home.Inbox.as_view(), name="inbox"),
    path("inbox/read", home.ReadAll.as_view(), name="inbox-read-all"),
    path("inbox/<str:notice_id>/read", home.Read.as_view(), name="inbox-read"),
    path("access/new", access.NewRequest.as_view()),
    path("access/<str:id>", access.OneRequest.as_view()),
    path("why", explain.Why.as_view(), name="why"),
    path("connectors/<str:slug>/reach", explain.WhoCanReach.as_view(), name="reach"),
]
