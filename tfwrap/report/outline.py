"""A report as nested lines, and its form for a terminal or for a pull request."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self
from urllib.parse import quote

from tfwrap.base.text import printable
from tfwrap.report import table

MOST_MARKDOWN = 60_000  # characters: GitHub refuses a pull request or a comment of more than 65,536
_LONGEST_OPEN_LIST = 10  # items
_OPEN_PART = 5  # the items of a longer list that stay above its fold
_LONGEST_OPEN_BLOCK = 25  # lines of code
_FENCE = re.compile(r" *(```+)\w*")


class Code(str):
    """A piece of a Line that Markdown shows in code font, such as an address. A terminal shows it as it is."""


class Line(str):
    """Text that is joined from pieces, and remembers which of them are Code."""

    pieces: tuple[str, ...]

    def __new__(cls, *pieces: str) -> Self:
        line = super().__new__(cls, "".join(pieces))
        line.pieces = tuple(inner for piece in pieces for inner in _pieces(piece))
        return line


class Link(NamedTuple):
    name: str
    url: str


class Item(NamedTuple):
    """One line, and those that belong under it. Backquotes in the text mark a command."""

    text: str
    links: Sequence[str | Link] = ()
    inner: Sequence["Item"] = ()
    block: str = ""  # lines to copy, which follow the text
    language: str = ""  # of the block, such as "toml"


class Section(NamedTuple):
    title: str
    items: list[Item]


class Chapter(NamedTuple):
    """A heading of a report, and what stands under it."""

    headline: str
    sections: Sequence[Section] = ()
    why: str = ""  # with `next_step`, the two lines under the report's first heading
    next_step: str = ""
    links: Sequence[Link] = ()  # only Markdown shows them

    @property
    def lead(self) -> list[tuple[str, str]]:
        return [(label, text) for label, text in (("Why:", self.why), ("Next:", self.next_step)) if text]


def text_block(part: Chapter) -> list[str]:
    lines = [printable(part.headline), *(printable(f"{label} {text}") for label, text in part.lead)]
    for section in part.sections:
        if section.items:
            lines += [f"  {section.title}", *text_lines(section.items, depth=2)]
    return lines


def text_lines(items: Sequence[Item], depth: int) -> Iterator[str]:
    for item in items:
        links = [link for link in item.links if not isinstance(link, Link)]
        yield "  " * depth + printable(" ".join([item.text, *links]))
        yield from _indented(_block_lines(item), depth + 1)
        yield from text_lines(item.inner, depth + 1)


def _block_lines(item: Item) -> list[str]:
    return [printable(line) for line in item.block.rstrip("\n").split("\n")] if item.block else []


def _indented(lines: Sequence[str], depth: int) -> list[str]:
    return ["  " * depth + line if line else "" for line in lines]


def markdown_block(part: Chapter) -> str:
    lines = [f"### {markdown(part.headline)}{''.join(map(_markdown_link, part.links))}"]
    lines += [*(f"- **{label}** {markdown(text)}" for label, text in part.lead), ""]
    for section in part.sections:
        if section.items:
            lines += [f"**{section.title}**", "", *_markdown_list(section.items), ""]
    return "\n".join(lines)


def _markdown_list(items: Sequence[Item]) -> list[str]:
    if len(items) <= _LONGEST_OPEN_LIST:
        return _markdown_items(items)
    rest = items[_OPEN_PART:]
    return [*_markdown_items(items[:_OPEN_PART]), *_folded(f"{len(rest):,} more", _markdown_items(rest))]


def _markdown_items(items: Sequence[Item]) -> list[str]:
    lines = []
    for item in items:
        lines.append(f"- {markdown(item.text)}{''.join(map(_markdown_link, item.links))}")
        lines += _indented([*_fenced(item), *_markdown_list(item.inner)], depth=1)
    return lines


def _markdown_link(link: str | Link) -> str:
    url = link.url if isinstance(link, Link) else link
    if not url.startswith("https://"):
        return ""
    target = quote(url, safe=":/#?=&%")
    return f" ([{table.escaped(link.name)}]({target}))" if isinstance(link, Link) else f" <{target}>"


def _fenced(item: Item) -> list[str]:
    lines = _block_lines(item)
    if not lines:
        return []
    fence = _backquotes_around(item.block, least=3)
    fenced = [fence + item.language, *lines, fence]
    return fenced if len(lines) <= _LONGEST_OPEN_BLOCK else _folded(f"{len(lines):,} lines", fenced)


def _folded(summary: str, lines: list[str]) -> list[str]:
    return ["", f"<details><summary>{summary}</summary>", "", *lines, "", "</details>", ""]


def markdown(text: str) -> str:
    """Escape a line. Its Code, and what stands between backquotes, stays code, where nothing is markup."""
    return "".join(_code_span(piece) if isinstance(piece, Code) else _escaped(piece) for piece in _pieces(text))


def _pieces(text: str) -> tuple[str, ...]:
    return text.pieces if isinstance(text, Line) else (text,)


def _code_span(text: str) -> str:
    marks = _backquotes_around(text, least=1)
    padding = " " if "`" in text else ""
    return f"{marks}{padding}{printable(text)}{padding}{marks}" if text else ""


def _backquotes_around(text: str, least: int) -> str:
    """Return a run of backquotes that is longer than any in the text, so that the text cannot end it."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _escaped(text: str) -> str:
    pieces = printable(text).split("`")
    if len(pieces) % 2 == 0 or "" in pieces[1:-1]:
        return table.escaped(text)
    for index in range(0, len(pieces), 2):
        pieces[index] = table.escaped(pieces[index])
    return "`".join(pieces)


def within_limit(blocks: Sequence[str], ending: str) -> str:
    """Join blocks of Markdown. If they are too long together, the longest lose lines, but keep their headings."""
    if sum(map(len, blocks)) + len(blocks) <= MOST_MARKDOWN:
        return "\n".join([*blocks, ending])
    room = MOST_MARKDOWN
    kept = list(blocks)
    shortest_first = sorted(range(len(blocks)), key=lambda index: len(blocks[index]))
    for done, index in enumerate(shortest_first):
        headline, _, _ = blocks[index].partition("\n")
        share = max(room // (len(blocks) - done), len(headline) + 1)
        kept[index] = _cut(blocks[index], share)
        room -= len(kept[index]) + 1
    notice = "Some details are left out for length; `--format json` has them all.\n"
    return "\n".join([_cut("\n".join(kept), MOST_MARKDOWN), notice, ending])


def _cut(text: str, length: int) -> str:
    """Keep whole lines, up to a length that includes the end of each fold and code block that is cut."""
    kept: list[str] = []
    closers: list[str] = []
    for line in text.split("\n")[:-1]:
        still_open = _still_open(closers, line)
        length -= len(line) + 1
        if sum(map(len, still_open)) > length:
            break
        kept.append(f"{line}\n")
        closers = still_open
    return "".join([*kept, *reversed(closers)])


def _still_open(closers: list[str], line: str) -> list[str]:
    """Return the text that would end each fold and code block that is open after this line."""
    margin = " " * (len(line) - len(line.lstrip(" ")))
    if closers and closers[-1].strip() == line.strip():
        return closers[:-1]
    if closers and _FENCE.match(closers[-1]):
        return closers
    if fence := _FENCE.fullmatch(line):
        return [*closers, f"{margin}{fence.group(1)}\n"]
    return [*closers, f"\n{margin}</details>\n"] if line.lstrip().startswith("<details>") else closers
