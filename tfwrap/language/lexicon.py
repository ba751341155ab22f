"""HCL's names, comments, strings and heredocs, as pieces of regular expressions over bytes.

None captures a group, bar HEREDOC. A block comment goes past the end of a line only under `re.S`.
"""

NAME = rb"[A-Za-z_\x80-\xff][\w\x80-\xff-]*+"

LINE_COMMENT = rb"(?:\#|//)(?:[^\r\n]++|\r(?!\n))*+"
BLOCK_COMMENT = rb"/\*.*?\*/"
COMMENT = rb"(?:" + LINE_COMMENT + rb"|" + BLOCK_COMMENT + rb")"
GAP = rb"(?:[ \t]++|" + BLOCK_COMMENT + rb")*+"  # within one line
SPACE = rb"(?:\s++|" + COMMENT + rb")*+"

QUOTED = rb'"(?:[^"\\\n]++|\\.)*+"'  # a string that is not a template, such as a label or a key
NOT_AN_OPENING = rb"\$\$\{|%%\{|[$%](?!\{)"  # a `$` or a `%` that is only text
# The text of a template, up to its end or to the next `${` or `%{`.
QUOTED_TEXT = rb'(?:[^"\\$%\n]++|\\.|' + NOT_AN_OPENING + rb")*+"
HEREDOC_TEXT = rb"(?:[^$%\n]++|" + NOT_AN_OPENING + rb")*+"  # within one line
HEREDOC = rb"<<-?(?P<marker>" + NAME + rb")(?=\r?\n)"


def heredoc_end(source: bytes, line_start: int, marker: bytes) -> int | None:
    """Return the end of the marker if this line closes the heredoc. Any of Unicode's spaces may surround it."""
    line_end = source.find(b"\n", line_start)
    line = source[line_start : None if line_end < 0 else line_end]
    if marker in line and line.decode(errors="replace").strip() == marker.decode(errors="replace"):
        return line_start + line.index(marker) + len(marker)
    return None
