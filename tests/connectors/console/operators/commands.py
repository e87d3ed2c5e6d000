from io import StringIO

from django.core.management import CommandError, call_command


def patchbay(*arguments):
    """Runs a command in this process, and returns its exit status and all that it said."""
    out = StringIO()
    try:
        call_command(*arguments, stdout=out)
    except CommandError as error:
        return error.returncode, f"{out.getvalue()}{error}"
    return 0, out.getvalue()
