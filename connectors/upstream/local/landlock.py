"""Confines a program with Linux's Landlock. Run as a script, it restricts itself and then becomes that program.

It imports nothing of Patchbay's, so that a server starts quickly.
"""

import ctypes
import json
import os
import signal
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

WHOLE_FROM = 6
"""The version of Landlock, in Linux 6.12, that first keeps signals and abstract sockets in too."""

# The server's variables must not act on this script, which is not confined yet.
_PREFIX = "SERVER_"
_RESOLVE_UNIX, _RESOLVE_UNIX_FROM = 1 << 16, 9
_CAPABILITIES_V3 = 0x20080522


@cache
def version() -> int:
    """Zero where there is no Landlock."""
    if sys.platform != "linux":
        return 0
    import py_landlock

    try:
        return py_landlock.get_abi_version()
    except py_landlock.LandlockError:
        return 0


def confined(
    command: list[str], environment: Mapping[str, str], reads: Iterable[Path], writes: Iterable[Path]
) -> tuple[list[str], dict[str, str]]:
    """The command and environment that start this command with nothing else in reach."""
    import py_landlock

    libraries = Path(py_landlock.__file__).parent.parent
    plan = {"libraries": libraries, "reads": list(reads), "writes": list(writes)}
    hidden = {_PREFIX + name: value for name, value in environment.items()}
    return [sys.executable, "-I", "-S", __file__, *command], {**hidden, "PLAN": json.dumps(plan, default=str)}


def _restrict(reads: list[str], writes: list[str]) -> None:
    from py_landlock import AccessFs, PathBeneathAttr, RulesetAttr, abi, add_rule, create_ruleset, prctl, restrict_self

    known = abi.ABIVersion(version())
    sockets = _RESOLVE_UNIX if known >= _RESOLVE_UNIX_FROM else 0
    handled = int(abi.get_supported_fs(known)) | sockets
    read = int(AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR)
    write = handled & ~int(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
    of_a_file = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
    ruleset = create_ruleset(RulesetAttr(handled, 0, abi.get_supported_scope(known)))
    # Only its own part of /proc: other servers' arguments are no business of this one.
    for paths, rights in (([*reads, f"/proc/{os.getpid()}"], read), (writes, write)):
        for path in paths:
            with suppress(FileNotFoundError, PermissionError):
                found = os.open(path, os.O_PATH | os.O_NOFOLLOW)
                granted = rights if Path(path).is_dir() else rights & (int(of_a_file) | sockets)
                if not Path(path).is_symlink():
                    add_rule(ruleset, PathBeneathAttr(granted, found))
                os.close(found)
    prctl.set_no_new_privs()
    restrict_self(ruleset, None)


def _drop_capabilities() -> None:
    """Root's would let a server read other processes' environments."""
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, none):
        raise OSError(ctypes.get_errno(), "Capabilities could not be dropped")


def _main() -> None:
    plan = json.loads(os.environ["PLAN"])
    sys.path.append(plan["libraries"])
    _restrict(plan["reads"], plan["writes"])
    _drop_capabilities()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    environment = {name.removeprefix(_PREFIX): value for name, value in os.environ.items() if name.startswith(_PREFIX)}
    try:
        os.execve(sys.argv[1], sys.argv[1:], environment)  # noqa: S606 - only the operator's file names a command
    except OSError as error:
        sys.exit(f"Error: its program could not be started: {error.strerror}.")


if __name__ == "__main__":
    _main()
