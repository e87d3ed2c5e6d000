from django.urls import path

from connectors.console.pages.activity import approvals, card, explain, home

urlpatterns = [
    path("", home.Home.as_view(), name="home"),
    path("approvals", approvals.Queue.as_view(), name="approvals"),
    path("approvals/waiting", approvals.Poll.as_view(), name="approvals-poll"),
    path("approvals/<str:approval_id>", card.ApprovalPage.as_view(), name="approval"),
    path("profile/approvals", approvals.StandingApprovals.as_view(), name="standing-approvals"),
    path("profile/approvals/<str:standing_id>/withdraw", approvals.Withdraw.as_view(), name="standing-withdraw"),
    path("inbox", home.Inbox.as_view(), name="inbox"),
    path("inbox/read", home.ReadAll.as_view(), name="inbox-read-all"),
    path("inbox/<str:notice_id>/read", home.Read.as_view(), name="inbox-read"),
    path("why", explain.Why.as_view(), name="why"),
    path("connectors/<str:slug>/reach", explain.WhoCanReach.as_view(), name="reach"),
]
