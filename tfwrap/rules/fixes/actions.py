"""The fixes that a rule can give as data. docs/reference/writing-rules.md describes each key."""

import re

from tfwrap.language.edits import Edit
from tfwrap.language.syntax import FunctionCall, Node, Spread, Tuple
from tfwrap.rules.fixes import members
from tfwrap.rules.fixes.site import FixSite, NoFix

_PLACEHOLDER = re.compile(rb"<(this|args|[1-9])>")


def replace(site: FixSite) -> list[Edit]:
    node = site.node
    text = _PLACEHOLDER.sub(lambda match: _filled(site, node, match[1]), site.fix["replace"].encode())
    return [Edit(node.at, node.end, text)]


def _filled(site: FixSite, node: Node, placeholder: bytes) -> bytes:
    if placeholder == b"this":
        return site.text(node)
    if any(isinstance(part, Spread) for part in node.parts):
        raise NoFix("the call spreads a list with `...`")
    if placeholder == b"args" and isinstance(node, FunctionCall):
        return site.text(node).partition(b"(")[2].removesuffix(b")")
    if placeholder.isdigit() and int(placeholder) <= len(node.parts):
        _refuse_to_lose_a_comment(site, node)
        return site.text(node.parts[int(placeholder) - 1])
    raise NoFix(f"the expression has nothing for <{placeholder.decode()}>")


def _refuse_to_lose_a_comment(site: FixSite, node: Node) -> None:
    starts = [node.at, *(part.end for part in node.parts)]
    ends = [*(part.at for part in node.parts), node.end]
    for start, end in zip(starts, ends, strict=True):
        if re.search(rb"#|//|/\*", site.source[start:end]):
            raise NoFix("a comment inside the expression would be lost")


def rewrite(site: FixSite) -> list[Edit]:
    node = site.node
    text = site.text(node).decode(errors="surrogateescape")
    for pattern, replacement in site.fix["rewrite"].items():
        if re.search(pattern, text):
            rewritten = re.sub(pattern, replacement, text)
            return [Edit(node.at, node.end, rewritten.encode(errors="surrogateescape"))]
    raise NoFix("it is not written in the form that the fix knows")


def rename(site: FixSite) -> list[Edit]:
    argument = site.argument
    new_name = site.fix["rename"].get(argument.name)
    if new_name is None:
        raise NoFix(f"the fix has no new name for `{argument.name}`")
    return [members.renaming(site.source, argument, new_name)]


def remove(site: FixSite) -> list[Edit]:
    what = site.fix["remove"]
    if what == "block":
        if site.block.overrides:
            raise NoFix("an override file changes this block")
        return [members.removal(site.source, site.block.start, site.block.end)]
    argument = site.argument
    whole = argument.expression
    if what == "item":
        if not isinstance(whole, Tuple) or site.node not in whole.items:
            raise NoFix("it is not an item of a list that is written there")
        if len(whole.items) > 1:
            return [members.removal(site.source, site.node.at, site.node.end)]
    return [members.removal(site.source, argument.start, argument.end)]


def set_arguments(site: FixSite) -> list[Edit]:
    ((name, value),) = site.fix["set"].items()
    return members.setting(site.source, site.block, name, value.encode())
