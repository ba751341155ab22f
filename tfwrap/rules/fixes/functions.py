"""The built-in fixes that data cannot express. A rule names one with `function`."""

import re
from collections.abc import Callable

from tfwrap.language.edits import Edit, apply_edits
from tfwrap.language.lexicon import COMMENT
from tfwrap.language.syntax import Conditional, FunctionCall, Literal, Node, Operation, Splat, Spread, walk
from tfwrap.rules.fixes.site import NoFix, Site
from tfwrap.rules.rule import Severity


def _call(site: Site) -> FunctionCall:
    node = site.node
    if not isinstance(node, FunctionCall):
        raise NoFix("the call is not written there")
    if any(isinstance(argument, Spread) for argument in node.arguments):
        raise NoFix("the call spreads a list with `...`")
    return node


def function_map(site: Site) -> list[Edit]:
    """`map(k, v)` becomes `tomap({ k = v })`."""
    call = _call(site)
    if len(call.arguments) % 2:
        raise NoFix("the call has a key with no value")
    if not call.arguments:
        return [Edit(call.at, call.end, b"tomap({})")]
    opening = site.source.index(b"(", call.at) + 1
    closing = call.end - 1
    spans = _argument_spans(site.source, call, opening)
    pieces = [b"tomap({", _padded(site.source[opening : spans[0].start])]
    for index in range(0, len(spans), 2):
        key, value = spans[index], spans[index + 1]
        if site.source[key.end : value.start].strip() != b",":
            raise NoFix("a comment stands between a key and its value")
        pieces += [_as_key(call.arguments[index], key.text), b" = "]
        pieces.append(_on_one_line(call.arguments[index + 1], value.text))
        if index + 2 < len(spans):
            pieces.append(site.source[value.end : spans[index + 2].start])
    pieces += [_padded(site.source[spans[-1].end : closing]), b"})"]
    return [Edit(call.at, call.end, b"".join(pieces))]


def _argument_spans(source: bytes, call: FunctionCall, opening: int) -> list[Edit]:
    """Each argument with any parentheses or "${ }" around it, which its node leaves out."""
    spans = []
    gap_starts = [opening, *(argument.end for argument in call.arguments[:-1])]
    gap_ends = [*(argument.at for argument in call.arguments[1:]), call.end - 1]
    for argument, gap_start, gap_end in zip(call.arguments, gap_starts, gap_ends, strict=True):
        before = _without_comments(source[gap_start : argument.at]).rpartition(b",")[2]
        after = _without_comments(source[argument.end : gap_end]).partition(b",")[0]
        start = argument.at - len(before.lstrip())
        end = argument.end + len(after.rstrip())
        spans.append(Edit(start, end, source[start:end]))
    return spans


def _without_comments(text: bytes) -> bytes:
    return re.sub(COMMENT, lambda comment: b" " * len(comment[0]), text, flags=re.S)


def _padded(space: bytes) -> bytes:
    return space if space[-1:].isspace() else space + b" "


def _as_key(key: Node, text: bytes) -> bytes:
    """Write an expression as an object's key, in parentheses unless it is quoted: a bare name would be a string."""
    if text.startswith((b'"', b"(")) and text.endswith((b'"', b")")) and not isinstance(key, Conditional | Operation):
        return text
    return b"(" + text + b")"


def _on_one_line(value: Node, text: bytes) -> bytes:
    """Put parentheses around a value that a newline would end inside braces."""
    if b"<<" in text:
        raise NoFix("a value is a heredoc")
    if b"\n" in text and (isinstance(value, Conditional | Operation) or re.search(rb"\n\s*[.\[]", text)):
        return b"(" + text + b")"
    return text


def element_negative_index(site: Site) -> list[Edit]:
    """Adds the length to the index, for element-negative-index and element-negative-index-in-list.

    `element` wraps an index round, so that changes nothing but the sign.
    """
    items, index = _call(site).arguments
    length = b"length(" + site.text(items) + b")"
    written = site.text(index)
    if re.fullmatch(rb"-\s*1", written):
        return [Edit(index.at, index.end, length + b" - 1")]
    operand = written if re.fullmatch(rb"-\d+", written) else site.operand(index)
    return [Edit(index.at, index.end, operand + b" % " + length + b" + " + length)]


def splat_on_for_each(site: Site) -> list[Edit]:
    node = site.node
    if not isinstance(node, Splat):
        raise NoFix("the splat is not written there")
    if len(node.names) > 1 and site.hit.severity != Severity.ERROR:
        raise NoFix(f"`{node.names[0]}` may be meant as the key of an instance")
    return [Edit(node.source.at, node.source.end, b"values(" + site.text(node.source) + b")")]


def interpolation_only(site: Site) -> list[Edit]:
    argument = site.argument
    inner = argument.text[len(b'"${') : -len(b'}"')].strip(b"~").strip()
    if b"\n" in inner:
        inner = b"(" + argument.text[len(b'"${') : -len(b'}"')].strip(b"~") + b")"
    return [Edit(argument.value_start, argument.end, inner)]


def provider_function_in_parentheses(site: Site) -> list[Edit]:
    argument = site.argument if site.hit.argument else None
    for candidate in site.block.arguments.values():
        if site.hit.place and candidate.start <= site.hit.place.offset < candidate.end:
            argument = candidate
    if argument is None or b"\n" in argument.text or not argument.text.startswith(b"("):
        raise NoFix("the parentheses let the expression run over several lines")
    return [Edit(argument.value_start, argument.end, argument.text[1:-1].strip())]


def short_circuit(site: Site) -> list[Edit]:
    """`a && b` becomes `a ? b : false`, which never looks at `b` when `a` is false, on any release."""
    whole = site.argument.expression
    for node in walk(whole):
        if not isinstance(node, Operation) or node.operator not in ("&&", "||"):
            continue
        guards = _operators_after_guards(site.source, node)
        if not guards or not node.at <= site.node.at < node.end:
            continue
        if node.operator == "&&":
            replacement, ending = b"?", b" : false" * len(guards)
        else:
            replacement, ending = b"? true :", b""
        edits = [Edit(offset - node.at, offset - node.at + 2, replacement) for offset in guards]
        text = apply_edits(site.text(node), edits) + ending
        return [Edit(node.at, node.end, text if node is whole else b"(" + text + b")")]
    raise NoFix("the guard is not written in the same expression")


def _operators_after_guards(source: bytes, chain: Operation) -> list[int]:
    """In `a && b && c`, where each operator is that follows a test for null."""
    offsets = []
    link: Node = chain
    while isinstance(link, Operation) and link.operator == chain.operator:
        left, right = link.operands
        gap = _without_comments(source[left.end : right.at])
        operator = gap.index(chain.operator.encode())
        continues = isinstance(left, Operation) and left.operator == chain.operator and b")" not in gap[:operator]
        operand = left.parts[-1] if continues else left
        if any(map(_is_null, walk(operand))):
            offsets.append(left.end + operator)
        if not continues:
            break
        link = left
    return offsets


def _is_null(node: Node) -> bool:
    return isinstance(node, Literal) and node.value is None


FUNCTIONS: dict[str, Callable[[Site], list[Edit]]] = {
    function.__name__: function
    for function in (
        function_map,
        element_negative_index,
        splat_on_for_each,
        interpolation_only,
        provider_function_in_parentheses,
        short_circuit,
    )
}
