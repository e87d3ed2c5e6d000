from django.urls import path

from connectors.broker.api import approvals, explain, rules, runs, standing

urlpatterns = [
    path("runs", runs.Runs.as_view()),
    path("runs/<str:run_id>", runs.OneRun.as_view()),
    path("runs/<str:run_id>/handoff", runs.HandOffs.as_view()),
    path("runs/<str:run_id>/tools", runs.RunTools.as_view()),
    path("runs/<str:run_id>/calls", runs.Calls.as_view()),
    path("calls/<str:call_id>", runs.OneCall.as_view()),
    path("calls/<str:call_id>/result", runs.CallResult.as_view()),
    path("approvals", approvals.Approvals.as_view()),
    path("approvals/decide", approvals.Decide.as_view()),
    path("approvals/<str:approval_id>/approve", approvals.Approve.as_view()),
    path("approvals/<str:approval_id>/reject", approvals.Reject.as_view()),
    path("me/standing-approvals", standing.OwnStandingApprovals.as_view()),
    path("me/standing-approvals/<str:standing_id>", standing.OneOwnStandingApproval.as_view()),
    path("standing-approvals", standing.StandingApprovals.as_view()),
    path("standing-approvals/<str:standing_id>", standing.OneStandingApproval.as_view()),
    path("rules", rules.AllRules.as_view()),
    path("rules/try", rules.Trials.as_view()),
    path("rules/<str:id>", rules.OneRule.as_view()),
    path("why", explain.Why.as_view()),
    path("connectors/<str:slug>/tools/<path:name>/reach", explain.WhoCanReach.as_view()),
]
