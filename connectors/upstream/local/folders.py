"""What a confined server may read and write: the system, its own program and what its entry names. Never Patchbay's."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from connectors.upstream.local.declarations import Server

_SYSTEM = (
    "usr bin sbin lib lib32 lib64 nix/store sys/devices/system/cpu sys/fs/cgroup sys/kernel/mm "
    "proc/cpuinfo proc/meminfo proc/stat proc/loadavg proc/uptime proc/version proc/sys/vm dev/random dev/urandom"
)
# Not all of /etc, where services keep their passwords.
_OF_ETC = (
    "ld.so.* hosts host.conf hostname resolv.conf nsswitch.conf gai.conf services protocols passwd group localtime "
    "timezone locale.* os-release mime.types gitconfig ssl/certs ssl/cert.pem ssl/openssl.cnf pki/ca-trust "
    "pki/tls/certs ca-certificates crypto-policies fonts python3* java*"
)
_DEVICES = (Path("/dev/null"), Path("/dev/zero"))
_KERNEL = (Path("/proc"), Path("/sys"), Path("/dev"))
_OF_AN_INSTALLATION = "bin sbin lib lib64 libexec share conf ssl pyvenv.cfg shims version versions installs plugins"
_SCRIPTS = {".py", ".js", ".mjs", ".cjs", ".ts", ".jar", ".rb", ".php", ".sh", ".dll"}
_PROJECT_FILES = ("package.json", "pyproject.toml")
_CODE = Path(__file__).resolve().parents[3]


@dataclass(frozen=True, slots=True)
class PrivatePaths:
    """Where Patchbay keeps what no server may see."""

    data_folder: Path
    secrets: tuple[Path, ...] = ()
    """Its own files and folders, in the data folder or elsewhere."""

    @property
    def homes(self) -> Path:
        return self.data_folder / "homes"


@dataclass(frozen=True, slots=True)
class Folders:
    reads: tuple[Path, ...]
    writes: tuple[Path, ...]
    named_reads: tuple[Path, ...]
    named_writes: tuple[Path, ...]
    withheld: tuple[Path, ...]
    """Named by the entry, and given only in part or not at all."""


def folders_of(server: Server, program: Path, search_path: str, private_paths: PrivatePaths) -> Folders:
    in_args = [path for arg in server.args for path in _paths_in_argument(arg, server.cwd)]
    in_env = [Path(part) for _, value in server.env if value.startswith("/") for part in value.split(os.pathsep)]
    to_write = [*map(Path, filter(None, (server.cwd, *server.writes))), *filter(os.path.isdir, in_args)]
    to_read = [*map(Path, server.reads), *filter(os.path.isfile, in_args), *(p for p in in_env if p.name and p.root)]
    # A server may plant a link in a folder that it writes, so nothing named beneath such a folder is followed.
    writes = _real(path for path in to_write if not _within(path.parent, set(to_write) - {path}))
    reads = _real(path for path in to_read if not _within(path, to_write))
    scripts = [path for path in _real(in_args) if path.suffix in _SCRIPTS or "node_modules" in path.parts][:1]
    code = _real([program, *scripts])
    own = _real([*_installed_with(program, search_path), *(path for script in scripts for path in _project_of(script))])

    data, secrets = (
        private_paths.data_folder.resolve(),
        _real([*private_paths.secrets, private_paths.homes], exist=False),
    )

    def give(paths: list[Path], *also_kept: Path) -> list[Path]:
        # The operator's own folders and programs may lie in the data folder. Its loose files are Patchbay's.
        free = [p for p in paths if p in code or p.parent != data or p.is_dir()]
        inside = [p for p in free if data in p.parents]
        outside = _without([p for p in free if p not in inside], [data])
        return _without([*inside, *outside], [*secrets, *also_kept])

    readable = give([*reads, *writes, *code, *own], *_KERNEL)
    writable = give(writes, *_KERNEL, *_real([_CODE, Path(sys.prefix), Path(sys.base_prefix) / "lib"]))
    return Folders(
        reads=tuple(dict.fromkeys([*give(_system()), *readable])),
        writes=(*_DEVICES, *writable),
        named_reads=tuple(path for path in reads if path in readable),
        named_writes=tuple(path for path in writes if path in writable),
        withheld=(*(p for p in reads if p not in readable), *(p for p in writes if p not in writable)),
    )


@cache
def _system() -> list[Path]:
    of_etc = [path for pattern in _OF_ETC.split() for path in Path("/etc").glob(pattern)]
    # A resolver replaces its file when the network changes.
    return _real([*(Path("/", name) for name in _SYSTEM.split()), *of_etc, Path("/run/systemd/resolve")])


def _paths_in_argument(argument: str, cwd: str) -> Iterator[Path]:
    text = argument.partition("=")[2] if argument.startswith("-") else argument
    if text.startswith("/") or (text and cwd):
        yield Path(os.path.normpath(Path(cwd, text)))


def _installed_with(program: Path, search_path: str, depth: int = 0) -> Iterator[Path]:
    """A program needs its libraries, and a script its interpreter's too."""
    for path in (program, program.resolve()):
        prefix = path.parent.parent
        if "node_modules" in path.parts or path.parent.name not in ("bin", "sbin", "shims"):
            yield from _project_of(path)
            continue
        personal = prefix in (Path.home(), Path.home() / ".local")  # Its `share` holds other programs' data.
        yield from (prefix / name for name in _OF_AN_INSTALLATION.split() if not (personal and name == "share"))
    if depth < 2 and (interpreter := _interpreter_of(program, search_path)):
        yield from _installed_with(interpreter, search_path, depth + 1)


def _interpreter_of(program: Path, search_path: str) -> Path | None:
    python = program.resolve().with_name("python")
    if (python.parent.parent / "pyvenv.cfg").exists():
        return python
    with suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            words = [word for word in os.fsdecode(file.readline(256)).split() if not word.startswith("-")]
            named = next((word for word in words if Path(word).name != "env"), "")
            return Path(found) if (found := shutil.which(named, path=search_path)) else None
    return None


def _project_of(file: Path) -> Iterator[Path]:
    if "node_modules" in file.parts:
        yield Path(*file.parts[: file.parts.index("node_modules") + 1])
        return
    projects = (folder for folder in file.parents[:3] if any((folder / name).exists() for name in _PROJECT_FILES))
    folder = next((folder for folder in projects if folder != _CODE), file.parent)
    shared = len(folder.parts) <= 2 or folder in (Path.home(), Path(tempfile.gettempdir()), _CODE)
    yield file if shared else folder


def _real(paths: Iterable[Path], *, exist: bool = True) -> list[Path]:
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths if not exist or os.path.lexists(path)))


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _without(paths: Iterable[Path], kept: list[Path]) -> list[Path]:
    """Landlock can only allow. So in place of a folder that holds something kept back come its other entries."""
    left: list[Path] = []
    for path in paths:
        if _within(path, kept):
            continue
        if not any(path in other.parents for other in kept):
            left.append(path)
            continue
        with suppress(OSError):
            left += _without([entry for entry in path.iterdir() if not entry.is_symlink()], kept)
    return left
