"""A report as nested lines, for a terminal or for a pull request."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from tfwrap.base.text import printable
from tfwrap.report import table

MOST_MARKDOWN = 60_000  # characters: GitHub refuses a pull request or a comment of more than 65,536


class Item(NamedTuple):
    """One line, and those that belong under it. Backquotes in the text mark a command."""

    text: str
    links: Sequence[str] = ()
    inner: Sequence["Item"] = ()


class Section(NamedTuple):
    title: str
    items: list[Item]


def text_block(headline: str, sections: Sequence[Section]) -> list[str]:
    lines = [printable(headline)]
    for section in sections:
        if section.items:
            lines += [f"  {section.title}", *text_lines(section.items, depth=2)]
    return lines


def text_lines(items: Sequence[Item], depth: int) -> Iterator[str]:
    for item in items:
        yield "  " * depth + printable(" ".join([item.text, *item.links]))
        yield from text_lines(item.inner, depth + 1)


def markdown_block(headline: str, sections: Sequence[Section]) -> str:
    lines = [f"### {markdown(headline)}", ""]
    for section in sections:
        if section.items:
            lines += [f"**{section.title}**", "", *_markdown_lines(section.items, depth=0), ""]
    return "\n".join(lines)


def _markdown_lines(items: Sequence[Item], depth: int) -> Iterator[str]:
    for item in items:
        links = "".join(f" <{quote(link, safe=':/#?=&%')}>" for link in item.links if link.startswith("https://"))
        yield f"{'  ' * depth}- {markdown(item.text)}{links}"
        yield from _markdown_lines(item.inner, depth + 1)


def markdown(text: str) -> str:
    """Escape a line. What stands between backquotes stays code, where nothing is markup."""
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
        kept[index] = _whole_lines(blocks[index], share)
        room -= len(kept[index]) + 1
    notice = "Some details are left out for length; `--format json` has them all.\n"
    return "\n".join([_whole_lines("\n".join(kept), MOST_MARKDOWN), notice, ending])


def _whole_lines(text: str, length: int) -> str:
    return text[: text.rfind("\n", 0, length) + 1]
