"""Turning the grammar's tree for one expression into nodes."""

from collections.abc import Sequence

import tree_sitter

from tfwrap.language.literals import KEYWORDS, number, unescape
from tfwrap.language.syntax import (
    MAX_DEPTH,
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Index,
    Literal,
    Node,
    Object,
    Opaque,
    Operation,
    Reference,
    Span,
    Splat,
    Spread,
    Symbol,
    Template,
    TooDeep,
    Tuple,
)

Tree = tree_sitter.Node
Bound = frozenset[str]  # the names that enclosing loops bind

_STRENGTHS = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4, "+": 5, "-": 5}
_STRENGTHS |= {"*": 6, "/": 6, "%": 6}
_UNARY_STRENGTH = 7
_GROUPINGS = ("operation", "binary_operation", "unary_operation", "conditional", "expression")
_STEPS = ("get_attr", "index", "splat")


class _Term:
    """An operand, and the span that it takes up with any parentheses or quotes around it."""

    def __init__(self, node: Node, span: Span) -> None:
        self.node = node
        self.at, self.end = span


class _Operator:
    def __init__(self, symbol: str, at: int) -> None:
        self.symbol = symbol
        self.at = at


def _children(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if child.type != "comment"]


def _of_type(tree: Tree, type_: str) -> list[Tree]:
    return [child for child in tree.children if child.type == type_]


class Reader:
    def __init__(self, source: bytes, offsets: Sequence[int]) -> None:
        """`offsets` gives the place in the file of each byte of `source`."""
        self._source = source
        self._offsets = offsets

    def read(self, tree: Tree, bound: Bound, depth: int) -> Node:
        """Turn a tree into a node. The grammar groups `a ? b : c ? d : e` wrongly, so operators are regrouped."""
        if depth > MAX_DEPTH:
            raise TooDeep
        items: list[_Term | _Operator] = []
        pending = _children(tree)[::-1]
        while pending:
            item = pending.pop()
            type_ = item.type
            if type_ in _GROUPINGS:
                pending += _children(item)[::-1]
            elif type_ == "(":
                inside = self.read(pending.pop(), bound, depth + 1)
                items.append(_Term(inside, (self._start(item), self._end(pending.pop()))))
            elif type_ in _STEPS and items and isinstance(items[-1], _Term):
                items[-1] = self._step(items[-1], item, bound, depth + 1)
            elif item.is_named:
                items.append(_Term(self._term(item, bound, depth + 1), self._span(item)))
            else:
                items.append(_Operator(type_, self._start(item)))
        return _conditional(items[::-1], 0).node

    def _text(self, tree: Tree) -> str:
        return self._source[tree.start_byte : tree.end_byte].decode(errors="replace")

    def _start(self, tree: Tree) -> int:
        return self._offsets[tree.start_byte]

    def _end(self, tree: Tree) -> int:
        return self._offsets[tree.end_byte]

    def _span(self, tree: Tree) -> Span:
        return self._offsets[tree.start_byte], self._offsets[tree.end_byte]

    def _expressions(self, tree: Tree, bound: Bound, depth: int) -> list[Node]:
        return [self.read(child, bound, depth) for child in _of_type(tree, "expression")]

    def _identifiers(self, tree: Tree) -> list[str]:
        return [self._text(child) for child in _of_type(tree, "identifier")]

    def _step(self, left: _Term, tree: Tree, bound: Bound, depth: int) -> _Term:
        """A term with `.name`, `[key]` or a splat after it."""
        if tree.type == "splat":
            return self._splat(left, tree, bound, depth)
        span = left.at, self._end(tree)
        if tree.type == "index":
            return _Term(Index(span, left.node, self._key(tree, bound, depth)), span)
        name = self._text(_children(tree)[-1])
        if isinstance(left.node, Reference):
            return _Term(Reference(span, (*left.node.names, name)), span)
        if isinstance(left.node, Literal) and left.node.value is None:
            return _Term(Reference(span, ("null", name)), span)  # a configuration of the provider named null
        return _Term(Attribute(span, left.node, name), span)

    def _splat(self, left: _Term, tree: Tree, bound: Bound, depth: int) -> _Term:
        form = _children(tree)[0]
        star, *steps = _children(form)
        end = self._end(star)
        names = []
        keys = []
        while steps:
            step = steps[0]
            if step.type == "get_attr":
                names.append(self._text(_children(step)[-1]))
            elif form.type == "attr_splat":
                break  # the older `.*` takes attribute names only: an index applies to its result
            else:
                keys.append(self._key(step, bound, depth))
            end = self._end(steps.pop(0))
        span = left.at, end
        term = _Term(Splat(span, left.node, tuple(names), keys), span)
        for step in steps:
            term = self._step(term, step, bound, depth)
        return term

    def _key(self, index: Tree, bound: Bound, depth: int) -> Node:
        form = _children(index)[0]
        if form.type == "legacy_index":
            return _number(self._span(form), self._text(form).lstrip(". \t\r\n"))
        return self._expressions(form, bound, depth)[0]

    def _term(self, tree: Tree, bound: Bound, depth: int) -> Node:
        span = self._span(tree)
        inner = _children(tree)[0]
        if tree.type == "function_call":
            return self._call(tree, bound, depth)
        if tree.type == "variable_expr":
            name = self._text(inner)
            if name in bound:
                return Symbol(span, name)
            return Reference(span, (name,))
        match inner.type:
            case "numeric_lit":
                return _number(span, self._text(inner))
            case "bool_lit" | "null_lit":
                return Literal(span, KEYWORDS[self._text(inner)])
            case "string_lit":
                return Literal(span, unescape(self._text(inner)[1:-1]))
            case "tuple":
                return Tuple(span, self._expressions(inner, bound, depth))
            case "object":
                return Object(span, self._members(inner, bound, depth))
            case "for_tuple_expr" | "for_object_expr":
                return self._loop(inner, bound, depth)
            case "quoted_template":
                return self._quoted_template(inner, bound, depth)
            case "heredoc_template":
                return Template(span, self._pieces(inner.children, bound, depth), plain=False)
        return Opaque(span)

    def _call(self, tree: Tree, bound: Bound, depth: int) -> Node:
        arguments = []
        for given in _of_type(tree, "function_arguments"):
            arguments = self._expressions(given, bound, depth)
            for dots in _of_type(given, "ellipsis"):
                start = self._start(_of_type(given, "expression")[-1])
                arguments[-1] = Spread((start, self._end(dots)), arguments[-1])
        return FunctionCall(self._span(tree), self._text(_children(tree)[0]), arguments)

    def _members(self, tree: Tree, bound: Bound, depth: int) -> list[Node]:
        parts = []
        for member in _of_type(tree, "object_elem"):
            key, value = self._expressions(member, bound, depth)
            written = _children(member)[0]
            is_name = written.child_count == 1 and written.children[0].type == "variable_expr"
            if is_name or (isinstance(key, Literal) and self._text(written) in KEYWORDS):
                key = Literal(key.span, self._text(written))
            parts += [key, value]
        return parts

    def _loop(self, tree: Tree, bound: Bound, depth: int) -> Node:
        span = self._span(tree)
        [intro] = _of_type(tree, "for_intro")
        names = self._identifiers(intro)
        [source] = self._expressions(intro, bound, depth)
        inside = bound.union(names)
        condition: Node = Literal(span, True)
        for written in _of_type(tree, "for_cond"):
            [condition] = self._expressions(written, inside, depth)
        if tree.type == "for_tuple_expr":
            [item] = self._expressions(tree, inside, depth)
            return For(span, names, source=source, condition=condition, item=item)
        key, item = self._expressions(tree, inside, depth)
        groups = bool(_of_type(tree, "ellipsis"))
        return For(span, names, source=source, condition=condition, item=item, key=key, groups=groups)

    def _quoted_template(self, tree: Tree, bound: Bound, depth: int) -> Node:
        plain = True
        parts: list[Node] = []
        text_start = tree.start_byte + 1
        for child in tree.children:
            if child.type not in ("template_interpolation", "template_directive"):
                continue
            # The grammar drops white space around literal text, so the text is taken from the source.
            opening = self._source.index(b"{", child.start_byte) - 1
            if opening > text_start:
                parts.append(self._literal_text(text_start, opening))
                if self._source[opening - 1] in b"$%":
                    plain = False  # it may be an escape
            parts += self._pieces([child], bound, depth)
            if child.type == "template_directive" or _of_type(child, "strip_marker"):
                plain = False
            text_start = child.end_byte
        if tree.end_byte - 1 > text_start:
            parts.append(self._literal_text(text_start, tree.end_byte - 1))
        if plain and len(parts) == 1:
            return parts[0]  # "${x}" is x itself, whatever its type
        return Template(self._span(tree), parts, plain=plain)

    def _literal_text(self, start: int, end: int) -> Node:
        text = self._source[start:end].decode(errors="replace")
        return Literal((self._offsets[start], self._offsets[end]), unescape(text))

    def _pieces(self, trees: list[Tree], bound: Bound, depth: int) -> list[Node]:
        """The expressions in part of a template."""
        if depth > MAX_DEPTH:
            raise TooDeep
        parts = []
        for tree in trees:
            if tree.type == "template_interpolation":
                parts += self._expressions(tree, bound, depth)
            elif tree.type == "template_directive":
                parts.append(self._directive(tree, bound, depth))
        return parts

    def _directive(self, tree: Tree, bound: Bound, depth: int) -> Node:
        """`%{ if }` and `%{ for }` become the conditional and the loop that they are."""
        span = self._span(tree)
        head, *body = _children(_children(tree)[0])
        [subject] = self._expressions(head, bound, depth)
        if head.type == "template_if_intro":
            types = [part.type for part in body] + ["template_else_intro"]
            middle = types.index("template_else_intro")
            if_true = Template(span, self._pieces(body[:middle], bound, depth + 1), plain=False)
            if_false = Template(span, self._pieces(body[middle:], bound, depth + 1), plain=False)
            return Conditional(span, subject, if_true, if_false)
        names = self._identifiers(head)
        item = Template(span, self._pieces(body, bound.union(names), depth + 1), plain=False)
        return For(span, names, source=subject, condition=Literal(span, True), item=item)


def _number(span: Span, text: str) -> Node:
    amount = number(text)
    return Opaque(span) if amount is None else Literal(span, amount)


def _next_symbol(stack: list[_Term | _Operator]) -> str:
    if stack and isinstance(stack[-1], _Operator):
        return stack[-1].symbol
    return ""


def _conditional(stack: list[_Term | _Operator], depth: int) -> _Term:
    """Take a conditional from the stack, which holds terms and operators, last first."""
    if depth > MAX_DEPTH:
        raise TooDeep
    condition = _operation(stack, 1, depth)
    if _next_symbol(stack) != "?":
        return condition
    stack.pop()
    if_true = _conditional(stack, depth + 1)
    stack.pop()
    if_false = _conditional(stack, depth + 1)
    span = condition.at, if_false.end
    return _Term(Conditional(span, condition.node, if_true.node, if_false.node), span)


def _operation(stack: list[_Term | _Operator], weakest: int, depth: int) -> _Term:
    """Takes operands from the stack for as long as the operators between them are at least this strong."""
    if depth > MAX_DEPTH:
        raise TooDeep
    left = stack.pop()
    if isinstance(left, _Operator):
        operand = _operation(stack, _UNARY_STRENGTH, depth + 1)
        span = left.at, operand.end
        left = _Term(Operation(span, left.symbol, [operand.node]), span)
    while _STRENGTHS.get(_next_symbol(stack), 0) >= weakest:
        symbol = _next_symbol(stack)
        stack.pop()
        right = _operation(stack, _STRENGTHS[symbol] + 1, depth + 1)
        span = left.at, right.end
        left = _Term(Operation(span, symbol, [left.node, right.node]), span)
    return left
