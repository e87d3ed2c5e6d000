"""Keeps a path's arguments from reaching any operation but their own."""

import re
from collections import defaultdict
from collections.abc import Iterable

VARIABLE = re.compile(r"\{([^{}/]+)\}")
# Some servers decode twice, take a backslash for a slash, or drop what follows a semicolon.
_SEPARATOR = re.compile(r"[/\\]|%(?:25)*(?:2f|5c)", re.I)
_DOTS = re.compile(r"\s*(\.|%(25)*2e){1,2}\s*(;.*)?", re.I | re.S)
_NAMES_A_PATH = re.compile(
    r"(.*(path|(?<!pro)file|dir|directory|folder|branch|ref|tag|label|archive|basehead|prefix)|(object|blob)?[_-]?key)"
    r"[_-]?(name)?|base|head",
    re.I,
)
_HOLDS_PATHS = re.compile(r"branch(es|_protections)?|tags|refs?|labels|contents|raw|compare|commits|trees", re.I)

SLASHES = {"encoded": "Sent as %2F", "plain": "Sent as /", "refused": "Refused"}
"""What an admin can say of a slash in one path argument."""


def has_separator(value: str) -> bool:
    return bool(_SEPARATOR.search(value))


def usually_has_slashes(template: str, name: str) -> bool:
    """A file's path or a branch does. In an id, a slash could only lead to something that the document leaves out."""
    before = template.partition(f"/{{{name}}}")[0].rpartition("/")[2]
    return bool(_NAMES_A_PATH.fullmatch(name[-100:]) or _HOLDS_PATHS.fullmatch(before))


def climbs(path: str) -> bool:
    return any(_DOTS.fullmatch(segment) for segment in _SEPARATOR.split(path))


class Paths:
    """Every operation of a document, picked or not, by its request line."""

    def __init__(self, request_lines: Iterable[str]) -> None:
        self._by_shape: dict[tuple[str, int], list[tuple[str, int, list[list[str]]]]] = defaultdict(list)
        for request_line in request_lines:
            method, _, template = request_line.partition("#")[0].partition(" ")
            segments = _patterns(template)
            self._by_shape[_served_as(method), len(segments)].append((template, _fixed(template), segments))

    def rival(self, method: str, template: str, path: str, slashed: Iterable[str] = ()) -> str:
        """Another operation's path that a server could prefer for `path`, which is `template` filled in, decoded.

        `slashed` are the variables whose values hold a slash.
        """
        segments = _segments(path)
        to_beat = _fixed(template) if len(segments) == len(_segments(template)) else -1
        for other, fixed, patterns in self._by_shape.get((_served_as(method), len(segments)), ()):
            if fixed > to_beat and all(map(_fits, segments, patterns)):
                return other
        # A longer path that takes slashes at the same place: `a/b/protection` is also the protection of `a/b`.
        own, marks = _patterns(template), [f"{{{name.lower()}}}" for name in slashed]
        for at in (at for at, segment in enumerate(_segments(template)) if any(mark in segment for mark in marks)):
            for (its_method, length), others in self._by_shape.items():
                if its_method != _served_as(method) or not at < length < len(segments):
                    continue
                for other, fixed, patterns in others:
                    if _runs_into(segments, patterns, at):
                        return other
                    extends = at + 1 < length and fixed > _fixed(template) and patterns[: at + 1] == own[: at + 1]
                    if extends and all(map(_fits, reversed(segments), reversed(patterns[at + 1 :]))):
                        return other
        return ""


def _runs_into(segments: list[str], patterns: list[list[str]], at: int) -> bool:
    """Whether the value that starts at `at` spells a fixed part of these patterns, then fills a variable with slashes.

    As a project, `p/files/a/b` is also the file `a/b` of the project `p`.
    """
    variables = [place for place, pieces in enumerate(patterns) if len(pieces) > 1]
    word = next((place for place in range(at, len(patterns)) if place not in variables), len(patterns))
    if not (later := [place for place in variables if place > word]):
        return False
    head, tail = patterns[: later[0]], patterns[later[-1] + 1 :]
    return all(map(_fits, segments, head)) and all(map(_fits, reversed(segments), reversed(tail)))


def _served_as(method: str) -> str:
    return "GET" if method == "HEAD" else method


def _segments(path: str) -> list[str]:
    return [segment for segment in _SEPARATOR.split(path.lower()) if segment]


def _patterns(template: str) -> list[list[str]]:
    return [VARIABLE.split(segment)[::2] for segment in _segments(template.partition("?")[0])]


def _fixed(template: str) -> int:
    return sum(map(len, _segments(VARIABLE.sub("", template.partition("?")[0]))))


def _fits(segment: str, pieces: list[str]) -> bool:
    """Whether the segment is these pieces with something between each two."""
    if len(pieces) == 1:
        return segment == pieces[0]
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        position = segment.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    return segment.startswith(pieces[0]) and segment.endswith(pieces[-1]) and position < len(segment) - len(pieces[-1])
