"""Moving several arguments into one object or block, as the S3 backend's `assume_role` and `endpoints` need."""

import re

from tfwrap.facts.backends.settings import BackendSettings
from tfwrap.facts.backends.uses import backend_uses
from tfwrap.language.blocks import Argument
from tfwrap.language.edits import Edit, apply_edits, indentation, line_end, line_start, newline_near, one_step_in
from tfwrap.language.lexicon import HEREDOC
from tfwrap.language.syntax import Literal
from tfwrap.rules.fixes import layout, members
from tfwrap.rules.fixes.site import FixSite, NoFix
from tfwrap.rules.rule import Table


def move(site: FixSite) -> list[Edit]:
    """Move the named arguments into one object, all at once, whichever of them the finding is about."""
    plan = site.fix["move"]
    present = site.argument.block.arguments
    moved = sorted((present[name] for name in plan["names"] if name in present), key=lambda each: each.start)
    if plan["into"] in site.argument.block.written:
        raise NoFix(f"`{plan['into']}` is set there too")
    if not moved or any(each.block.file is not site.argument.block.file for each in moved):
        raise NoFix("the arguments are not written together")
    _check_backend(site, plan)
    if all(members.rest_of_own_line(site.source, each.start, each.end) for each in moved):
        return _as_lines(site.source, plan, moved)
    if plan.get("block"):
        raise NoFix("it shares a line with other code")
    return _within_a_line(site.source, plan, moved)


def _check_backend(site: FixSite, plan: Table) -> None:
    """Refuse settings that are split between places: a later part would replace the new object whole."""
    context = site.context
    here = site.argument.block
    affected = {*plan["names"], plan["into"]}
    for use in backend_uses(context.evaluator, context.world, context.invocation, context.unit_folder):
        own = [part for part in use.parts if (part.file.path, part.body.start) == (here.file.path, here.start)]
        for part in own:
            _check_main_setting(site, part, plan.get("needs"))
        for part in use.parts if own else ():
            there = affected & part.settings.keys()
            if there and there not in (affected & here.arguments.keys(), {plan["into"]}):
                place = context.world.shown(part.file.path)
                raise NoFix(f"they are split between this place and {place}, and one object would replace the other")


def _check_main_setting(site: FixSite, part: BackendSettings, name: str | None) -> None:
    """Refuse a main setting that is absent or empty. An empty `role_arn` is an error only inside `assume_role`."""
    if name is None:
        return
    if name not in part.settings:
        raise NoFix(f"`{name}` is not set in the same place")
    if site.context.evaluator.value(part.settings[name].expression, part.scope) in (None, ""):
        raise NoFix(f"`{name}` may be empty")


def _as_lines(source: bytes, plan: Table, moved: list[Argument]) -> list[Edit]:
    first = moved[0]
    indent = indentation(source, first.start)
    newline = newline_near(source, first.start)
    spans = [_lines_of(source, each, with_comments_above=each is not first) for each in moved]
    group = [indent, plan["into"].encode(), b" {" if plan.get("block") else b" = {", newline]
    for argument, span in zip(moved, spans, strict=True):
        lines = _changed(source, plan, argument, span).rstrip(b"\r\n") + newline
        group.append(_indented(lines, one_step_in(indent).removeprefix(indent)))
    rest = members.rest_of_own_line(source, first.start, first.end)
    group += [indent, b"}", rest["comma"] if rest else b"", newline]
    return [spans[0]._replace(text=b"".join(group)), *spans[1:]]


def _lines_of(source: bytes, argument: Argument, *, with_comments_above: bool) -> Edit:
    """The edit that takes an argument's lines away."""
    rest = members.rest_of_own_line(source, argument.start, argument.end)
    start = (layout.start_of_comments_above if with_comments_above else line_start)(source, argument.start)
    return Edit(start, rest.end() if rest else argument.end, b"")


def _indented(lines: bytes, step: bytes) -> bytes:
    """Indent the lines by one step, bar the body of a heredoc, which is part of a value."""
    heredoc = re.search(HEREDOC, lines)
    cut = heredoc.end() if heredoc else len(lines)
    return re.sub(rb"(?m)^(?=[^\r\n])", step, lines[:cut]) + lines[cut:]


def _within_a_line(source: bytes, plan: Table, moved: list[Argument]) -> list[Edit]:
    """Group members that share a line. One stretch is replaced, as a comma between two may belong to either."""
    first, *others = moved
    texts = [_changed(source, plan, each, Edit(each.start, each.end, b"")) for each in moved]
    end = line_end(source, moved[-1].end)
    edited = source[:end]
    for argument in reversed(others):
        edited = apply_edits(edited, [members.removal(edited, argument.start, argument.end)])
    grouped = plan["into"].encode() + b" = { " + b", ".join(texts) + b" }"
    edited = apply_edits(edited, [Edit(first.start, first.end, grouped)])
    return [Edit(first.start, end, edited[first.start :])]


def _changed(source: bytes, plan: Table, argument: Argument, span: Edit) -> bytes:
    """The text of a span, with the argument in it given its new name and its new form of value."""
    name_start = source.index(argument.name.encode(), argument.start)
    name_end = name_start + len(argument.name.encode())
    edits = [Edit(name_start, name_end, plan["names"][argument.name].encode())]
    suffix = plan.get("suffixes", {}).get(argument.name)
    if suffix:
        edits.append(Edit(argument.value_start, argument.end, _with_suffix(argument, suffix)))
    shifted = [Edit(edit.start - span.start, edit.end - span.start, edit.text) for edit in edits]
    return apply_edits(source[span.start : span.end], shifted)


def _with_suffix(argument: Argument, suffix: str) -> bytes:
    node = argument.expression
    if not isinstance(node, Literal):
        return b'"${' + argument.text + b"}" + suffix.encode() + b'"'
    if not str(node.value).isdigit() or not int(str(node.value)):
        raise NoFix(f"`{argument.name}` is not a whole number above 0")
    return f'"{node.value}{suffix}"'.encode()
