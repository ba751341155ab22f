"""The actions that write whole lines from a template: `expand` for an argument, and `wrap` for a nested block."""

import re
from collections.abc import Iterable

from tfwrap.language.blocks import Block
from tfwrap.language.edits import Edit, indentation, line_end, newline_near
from tfwrap.rules.fixes import layout
from tfwrap.rules.fixes.layout import SourceLine
from tfwrap.rules.fixes.site import FixSite, NoFix

_STEP = b"  "
_OUTERMOST_NAME = re.compile(r'^(?:dynamic ")?([\w-]+)', re.M)


def expand(site: FixSite) -> list[Edit]:
    """Replace an argument with the lines of the first template whose regular expression is found in its value."""
    argument = site.argument
    value = argument.text.decode(errors="replace")
    template = next((text for pattern, text in site.fix["expand"].items() if re.search(pattern, value)), None)
    if template is None:
        raise NoFix("with this value there is more than one way to mend it")
    layout.require_own_lines(site.source, argument.start, argument.end)
    layout.refuse_to_lose_a_comment(site.source, argument.start, argument.value_start)
    _refuse_a_second(_OUTERMOST_NAME.findall(template), argument.block)
    lines = []
    for line in _template_lines(template):
        filled = line.text.replace(b"<this>", argument.text)
        lines += layout.deeper(layout.lines_of(filled, indentation(site.source, argument.start)), line.depth)
    return [Edit(argument.start, argument.end, layout.placed(lines, site.source, argument.start))]


def wrap(site: FixSite) -> list[Edit]:
    """Replace a nested block with a template, in which the line `<body>` stands for what the block held."""
    block = site.block
    if block.parent is None or site.hit.argument:
        raise NoFix("the finding is not about a nested block")
    layout.require_own_lines(site.source, block.start, block.end)
    layout.refuse_to_lose_a_comment(site.source, block.start, layout.opening_brace(block))
    template = _template_lines(site.fix["wrap"])
    if block.type == "dynamic":
        return _wrap_dynamic(site.source, block, template)
    if SourceLine(0, b"<body>") in template:
        _refuse_a_second(block.arguments, block.parent)
    return [Edit(block.start, block.end, layout.placed(_around(block, template), site.source, block.start))]


def _wrap_dynamic(source: bytes, block: Block, template: list[SourceLine]) -> list[Edit]:
    """Generate the template's one block instead. The iterator keeps its name, so no expression changes."""
    first, *inside = template
    if not first.text.endswith(b" {") or any(line.text and not line.depth for line in inside[:-1]):
        raise NoFix("the block is `dynamic`, and what replaces it is not one block")
    content = layout.content_of(block)
    layout.require_own_lines(source, content.start, content.end)
    layout.refuse_to_lose_a_comment(source, content.start, layout.opening_brace(content))
    lines = _around(content, [SourceLine(0, b"content {"), *inside])
    edits = [
        Edit(block.start, layout.opening_brace(block), b'dynamic "' + first.text.removesuffix(b" {") + b'" '),
        Edit(content.start, content.end, layout.placed(lines, source, content.start)),
    ]
    if "iterator" not in block.arguments:
        for_each = block.arguments["for_each"]
        layout.require_own_lines(source, for_each.start, for_each.end)
        after = line_end(source, for_each.end)
        iterator = indentation(source, for_each.start) + b"iterator = " + block.name.encode()
        edits.append(Edit(after, after, iterator + newline_near(source, for_each.start)))
    return edits


def _around(block: Block, template: list[SourceLine]) -> list[SourceLine]:
    lines = []
    for line in template:
        lines += layout.deeper(layout.body_of(block), line.depth) if line.text == b"<body>" else [line]
    return lines


def _template_lines(template: str) -> list[SourceLine]:
    lines = []
    for line in template.encode().strip(b"\n").split(b"\n"):
        text = line.lstrip(b" ")
        lines.append(SourceLine((len(line) - len(text)) // len(_STEP), text))
    return lines


def _refuse_a_second(names: Iterable[str], block: Block) -> None:
    for name in names:
        if name in block.written:
            raise NoFix(f"`{name}` is set there too")
