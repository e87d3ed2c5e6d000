"""Names the slips that spoil a YAML file but are hard to see: tabs, no-break spaces and pasted fences."""

_SLIPS = {
    "\t": "holds a tab: use spaces.",
    "\u00a0": "holds a no-break space: type an ordinary one.",
    "```": "is a Markdown fence: remove it.",
}


def slips_near(text: str, line: int) -> str:
    """Sentences to follow the parser's own. It may notice a slip one line late."""
    start = 0
    for _ in range(line - 2):
        if not (start := text.find("\n", start) + 1):
            return ""
    lines = text[start:].split("\n", 2)[: min(line, 2)]
    return "".join(
        f" Line {number} {words}"
        for number, content in enumerate(lines, max(line - 1, 1))
        for slip, words in _SLIPS.items()
        if slip in content
    )
