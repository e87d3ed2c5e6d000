from django.urls import path

from connectors.console.pages.rules import editor

urlpatterns = [
    path("rules", editor.RuleList.as_view(), name="rules"),
    path("rules/new", editor.Editor.as_view(), name="rule-new"),
    path("rules/<str:id>", editor.Editor.as_view(), name="rule"),
    path("rules/<str:id>/delete", editor.DeleteRule.as_view(), name="rule-delete"),
]
