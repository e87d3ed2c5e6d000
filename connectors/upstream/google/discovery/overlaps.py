"""The named tools whose job a method does. The escape hatch must be no way round what an admin decided for them."""

import re

from connectors.upstream.google.discovery.table import Kind, Method
from connectors.upstream.source import Json

_ALWAYS = {
    "search_files": r"drive\.(files|changes)\.list",
    "list_shared_drives": r"drive\.(drives|teamdrives)\.(list|get)",
    "get_file_metadata": r"drive\.files\.get",
    "get_file_permissions": r"drive\.permissions\.(list|get)",
    "read_file_content": r"drive\.files\.(export|download)",
    "download_file_content": r"drive\.files\.(export|download)",
    "create_file": r"drive\.files\.create",
    "copy_file": r"drive\.files\.copy",
    "share_file": r"drive\.(permissions\.(create|update)|accessproposals\.resolve)",
    "trash_file": r"drive\.(files\.(delete|emptyTrash)|drives\.delete)",
    "search_messages": r"gmail\.users\.(messages|threads|drafts|history)\.list",
    "read_message": r"gmail\.users\.(messages|threads|drafts)\.get",
    "read_thread": r"gmail\.users\.threads\.get",
    "read_attachment": r"gmail\.users\.messages\.attachments\.get",
    "list_labels": r"gmail\.users\.labels\.(list|get)",
    "create_draft": r"gmail\.users\.drafts\.(create|update)",
    "send_message": r"gmail\.users\.(messages|drafts)\.send",
    "label_message": r"gmail\.users\.(messages|threads)\.(modify|batchModify)",
    "trash_message": r"gmail\.users\.(messages|threads)\.(trash|delete|batchDelete)",
    "list_calendars": r"calendar\.(calendarList\.(list|get)|calendars\.get)",
    "list_events": r"calendar\.events\.(list|instances)",
    "get_event": r"calendar\.events\.(get|list|instances)",
    "find_busy_times": r"calendar\.freebusy\.query",
    "create_event": r"calendar\.events\.(insert|import|quickAdd)",
    "update_event": r"calendar\.events\.(patch|update|move)",
    "delete_event": r"calendar\.events\.delete",
    "get_spreadsheet": r"sheets\.spreadsheets\.get\w*",
    "read_range": r"sheets\.spreadsheets\.(get\w*|values\.(get|batchGet\w*))",
    "create_spreadsheet": r"sheets\.spreadsheets\.create",
    "append_rows": r"sheets\.spreadsheets\.(values\.append|batchUpdate)",
    "write_range": r"sheets\.spreadsheets\.(batchUpdate|values\.(update|clear|batch(Update|Clear)\w*))",
    "read_document": r"docs\.documents\.get",
    "create_document": r"docs\.documents\.create",
    "append_text": r"docs\.documents\.batchUpdate",
    "replace_text": r"docs\.documents\.batchUpdate",
}
_FOR_CONTENT = {
    "read_file_content": r"drive\.(files|revisions)\.get",
    "download_file_content": r"drive\.(files|revisions)\.get",
    "read_attachment": r"gmail\.users\.(messages|drafts)\.get",
}
_WHEN_DESTRUCTIVE = {
    "trash_file": r"drive\.files\.update",
    "trash_message": r"gmail\.users\.(messages|threads)\.(modify|batchModify)",
    "delete_event": r"calendar\.events\.(patch|update)",
}


def overlapping_tools(method: Method, arguments: Json, kind: Kind) -> tuple[str, ...]:
    """Of the built-in services. `kind` is the call's, with these arguments."""
    wants_content = arguments.get("alt") == "media" or arguments.get("format") == "raw"
    tables = [_ALWAYS, _FOR_CONTENT if wants_content else {}, _WHEN_DESTRUCTIVE if kind == "destructive" else {}]
    return tuple(name for table in tables for name, methods in table.items() if re.fullmatch(methods, method.id))
