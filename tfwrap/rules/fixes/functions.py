"""The built-in fixes that data cannot express. A rule names one with `function`."""

import re
from collections.abc import Callable

from tfwrap.language.edits import Edit, apply_edits, indentation, line_start
from tfwrap.language.hcl_outline import outline
from tfwrap.language.lexicon import COMMENT
from tfwrap.language.syntax import Conditional, FunctionCall, Literal, Node, Operation, Splat, Spread, walk
from tfwrap.rules.fixes import layout, members
from tfwrap.rules.fixes.layout import SourceLine
from tfwrap.rules.fixes.site import FixSite, NoFix

_ARITHMETIC = ("+", "-", "*", "/", "%")
_PREDICATES = ("alltrue", "anytrue", "can", "contains", "endswith", "fileexists", "startswith", "strcontains")
_FIREHOSE_DESTINATIONS = (
    "elasticsearch_configuration",
    "http_endpoint_configuration",
    "opensearch_configuration",
    "redshift_configuration",
    "splunk_configuration",
)


def _call(site: FixSite) -> FunctionCall:
    node = site.node
    if not isinstance(node, FunctionCall):
        raise NoFix("the call is not written there")
    if any(isinstance(argument, Spread) for argument in node.arguments):
        raise NoFix("the call spreads a list with `...`")
    return node


def function_map(site: FixSite) -> list[Edit]:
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
        before_comma, after_comma = _around_comma(site.source[key.end : value.start])
        pieces += [_as_key(call.arguments[index], key.text), b" = "]
        if comment := (before_comma + after_comma).lstrip():
            value = value._replace(text=comment + value.text)
        pieces.append(_as_value(value.text))
        if index + 2 < len(spans):
            pieces.append(_comma_first(site.source[value.end : spans[index + 2].start]))
    pieces += [_padded(_comma_first(site.source[spans[-1].end : closing])), b"})"]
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


def _around_comma(gap: bytes) -> tuple[bytes, bytes]:
    comma = _without_comments(gap).index(b",")
    return gap[:comma], gap[comma + 1 :]


def _comma_first(gap: bytes) -> bytes:
    """Inside braces, a comma may not follow a line break."""
    if b"," not in _without_comments(gap):
        return gap
    before, after = _around_comma(gap)
    return b"," + before + after.lstrip(b" \t") if b"\n" in before else gap


def _as_key(key: Node, text: bytes) -> bytes:
    """A bare name would be taken for a string."""
    is_enclosed = text.startswith((b'"', b"(")) and text.endswith((b'"', b")"))
    if is_enclosed and not isinstance(key, Conditional | Operation) and _stands_alone(text):
        return text
    return b"(" + text + b")"


def _as_value(text: bytes) -> bytes:
    if b"<<" in text:
        raise NoFix("a value is a heredoc")
    return text if _stands_alone(text) else b"(" + text + b")"


def _stands_alone(text: bytes) -> bool:
    """True if brackets enclose each of its line breaks. Outside parentheses, any other would end the expression."""
    block = b"b {\nx = " + text + b"\n}"
    scanned = outline(block)
    if scanned.broken_at is not None:
        return False
    _, _, _, _, arguments, _ = scanned.blocks[0]
    _, _, end = arguments["x"]
    return block[end:] == b"\n}"


def element_negative_index(site: FixSite) -> list[Edit]:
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


def splat_on_for_each(site: FixSite) -> list[Edit]:
    node = site.node
    if not isinstance(node, Splat):
        raise NoFix("the splat is not written there")
    return [Edit(node.source.at, node.source.end, b"values(" + site.text(node.source) + b")")]


def interpolation_only(site: FixSite) -> list[Edit]:
    argument = site.argument
    inner = argument.text[len(b'"${') : -len(b'}"')].strip(b"~").strip()
    if b"\n" in inner:
        inner = b"(" + argument.text[len(b'"${') : -len(b'}"')].strip(b"~") + b")"
    return [Edit(argument.value_start, argument.end, inner)]


def provider_function_in_parentheses(site: FixSite) -> list[Edit]:
    argument = site.argument if site.hit.argument else None
    for candidate in site.block.arguments.values():
        if site.hit.place and candidate.start <= site.hit.place.offset < candidate.end:
            argument = candidate
    if argument is None or b"\n" in argument.text or not argument.text.startswith(b"("):
        raise NoFix("the parentheses let the expression run over several lines")
    return [Edit(argument.value_start, argument.end, argument.text[1:-1].strip())]


def short_circuit(site: FixSite) -> list[Edit]:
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
        left, last = node.operands
        if max(guards) >= left.end and not _is_boolean(last):
            # The operator made a boolean of it, and `&&` took null for false. A conditional does neither.
            start = node.end - len(site.source[max(guards) + 2 : node.end].lstrip()) - node.at
            edits.append(Edit(start, start, b"tobool("))
            ending = (b") == true" if node.operator == "&&" else b")") + ending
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


def _is_boolean(node: Node) -> bool:
    """True if the expression can only be true or false."""
    match node:
        case Operation():
            return node.operator not in _ARITHMETIC
        case FunctionCall():
            return node.name in _PREDICATES
    return isinstance(node, Literal) and isinstance(node.value, bool)


def _is_null(node: Node) -> bool:
    return isinstance(node, Literal) and node.value is None


def aws_firehose_s3_configuration(site: FixSite) -> list[Edit]:
    """Move the block to the end of the one block that describes the destination."""
    block, source = site.block, site.source
    destinations = [each for each in block.top.blocks if each.generated_type in _FIREHOSE_DESTINATIONS]
    if len(destinations) != 1 or destinations[0].type == "dynamic":
        raise NoFix("the stream does not have one plain block for a destination that takes it")
    (destination,) = destinations
    start = layout.start_of_comments_above(source, block.start)
    layout.require_own_lines(source, block.start, block.end)
    layout.require_own_lines(source, destination.end - 1, destination.end)
    moved = layout.lines_of(source[start : block.end], indentation(source, block.start))
    lines = [SourceLine(0, b""), *layout.deeper(moved), SourceLine(0, b"}")]
    closing = line_start(source, destination.end - 1)
    return [
        members.removal(source, start + len(indentation(source, start)), block.end),
        Edit(closing, destination.end, layout.placed(lines, source, destination.end - 1)),
    ]


FUNCTIONS: dict[str, Callable[[FixSite], list[Edit]]] = {
    function.__name__: function
    for function in (
        function_map,
        element_negative_index,
        splat_on_for_each,
        interpolation_only,
        provider_function_in_parentheses,
        short_circuit,
        aws_firehose_s3_configuration,
    )
}
