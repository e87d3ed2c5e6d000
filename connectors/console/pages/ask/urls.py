from django.urls import path

from connectors.console.pages.ask import chats, schedules

urlpatterns = [
    path("ask", chats.NewChat.as_view(), name="ask"),
    path("ask/history", chats.History.as_view(), name="ask-history"),
    path("ask/repeats", schedules.Repeats.as_view(), name="repeats"),
    path("ask/repeats/new", schedules.NewRepeat.as_view(), name="repeat-new"),
    path("ask/schedules/<str:schedule_id>", schedules.EditSchedule.as_view(), name="schedule"),
    path("ask/schedules/<str:schedule_id>/run", schedules.RunNow.as_view(), name="schedule-run"),
    path("ask/schedules/<str:schedule_id>/pause", schedules.PauseSchedule.as_view(), name="schedule-pause"),
    path("ask/schedules/<str:schedule_id>/delete", schedules.DeleteSchedule.as_view(), name="schedule-delete"),
    path("ask/<str:chat_id>", chats.ChatPage.as_view(), name="chat"),
    path("ask/<str:chat_id>/live", chats.Live.as_view(), name="chat-live"),
    path("ask/<str:chat_id>/stop", chats.Stop.as_view(), name="chat-stop"),
    path("ask/<str:chat_id>/again", chats.TryAgain.as_view(), name="chat-again"),
    path("ask/<str:chat_id>/decide", chats.Decide.as_view(), name="chat-decide"),
    path("ask/<str:chat_id>/key", chats.AddKey.as_view(), name="chat-key"),
    path("ask/<str:chat_id>/rename", chats.Rename.as_view(), name="chat-rename"),
    path("ask/<str:chat_id>/delete", chats.DeleteChat.as_view(), name="chat-delete"),
    path("agents/<str:slug>/schedules", schedules.TeamSchedules.as_view(), name="schedules"),
    path("agents/<str:slug>/schedules/new", schedules.NewTeamSchedule.as_view(), name="schedule-new"),
]
