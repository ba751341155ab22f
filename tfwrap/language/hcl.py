"""Native syntax, read with tree-sitter."""

import re
from functools import cache

import tree_sitter
import tree_sitter_hcl

from tfwrap.language.syntax import MAX_DEPTH, Node, Outline, RawBlock, TooDeep

_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([nrt"\\]))""")
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4, "+": 5, "-": 5}
# The grammar's scanner keeps its open templates and heredocs in a fixed buffer.
_LONG_HEREDOC = re.compile(rb"<<-?[\w\x80-\xff-]{200}")
Tree = tree_sitter.Node


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_hcl.language()))


def outline(source: bytes) -> Outline:
    if junk := _LONG_HEREDOC.search(source):
        return Outline([], junk.start())
    root = _parser().parse(source).root_node
    blocks: list[RawBlock] = []
    for child in root.children:
        if child.type == "body":
            blocks += _body(child, source, 0)[1]
    return Outline(blocks, min(_first_error(root), len(source)) if root.has_error else None)


def _first_error(node: Tree) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte


def _body(body: Tree, source: bytes, depth: int) -> tuple[dict[str, tuple[int, int, int]], list[RawBlock]]:
    if depth > MAX_DEPTH:
        raise TooDeep
    arguments = {}
    blocks: list[RawBlock] = []
    for item in body.children:
        kind = item.type
        if kind == "attribute":
            parts = item.children
            start, end = parts[0].byte_range
            arguments[source[start:end].decode(errors="replace")] = (start, *parts[-1].byte_range)
        elif kind == "block":
            names = []
            inner: tuple[dict[str, tuple[int, int, int]], list[RawBlock]] = {}, []
            for part in item.children:
                kind = part.type
                if kind == "body":
                    inner = _body(part, source, depth + 1)
                elif kind in ("identifier", "string_lit"):
                    start, end = part.byte_range
                    names.append(source[start:end].strip(b'"').decode(errors="replace"))
            blocks.append((names[0], tuple(names[1:]), *item.byte_range, *inner))
    return arguments, blocks


def expression(text: bytes, at: int, bound: frozenset[str] = frozenset(), *, exact: bool = True) -> Node:
    """`at` is where `text` stands in its file. Unless `exact`, every part is placed there."""
    source = b"x=" + text + b"\n"
    root = _parser().parse(source).root_node
    body = [child for child in root.children if child.type == "body"]
    if root.has_error or len(body) != 1 or body[0].child_count < 1:
        return Node("opaque", None, (), at)
    return _Reader(source, at, exact).read(body[0].children[0].children[-1], bound, 0)


def unescape(text: str) -> str:
    """The value of a quoted string's literal text."""

    def one(match: re.Match[str]) -> str:
        if match[3]:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(match[3], match[3])
        return chr(int(match[1] or match[2], 16))

    return _ESCAPE.sub(one, text.replace("$${", "${").replace("%%{", "%{"))


def _children(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if child.type != "comment"]


class _Reader:
    def __init__(self, source: bytes, at: int, exact: bool) -> None:
        self.source = source
        self.base = at
        self.exact = exact

    def text(self, tree: Tree) -> str:
        return self.source[tree.start_byte : tree.end_byte].decode(errors="replace")

    def node(self, kind: str, value: object, parts: list[Node], tree: Tree) -> Node:
        return Node(kind, value, tuple(parts), self.base + (tree.start_byte - 2 if self.exact else 0))

    def read(self, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        """The grammar groups `a ? b : c ? d : e` to the left, so operators are flattened and grouped here."""
        if depth > MAX_DEPTH:
            raise TooDeep
        items: list[Node | str] = []
        pending = _children(tree)[::-1]
        while pending:
            item = pending.pop()
            kind = item.type
            last = items[-1] if items else ""
            if kind in ("operation", "binary_operation", "unary_operation", "conditional", "expression"):
                pending += _children(item)[::-1]
            elif kind == "(":
                items.append(self.read(pending.pop(), bound, depth + 1))
                pending.pop()
            elif kind in ("get_attr", "index", "splat") and isinstance(last, Node):
                items[-1] = self.postfix(last, item, bound, depth + 1)
            elif item.is_named:
                items.append(self.term(item, bound, depth + 1))
            else:
                items.append(kind)
        return _conditional(items[::-1], depth)

    def postfix(self, left: Node, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        inner = _children(tree)
        if tree.type == "get_attr":
            name = self.text(inner[-1])
            if left.kind == "reference":
                return left._replace(value=(*left.value, name))
            if left.kind == "literal" and left.value is None:  # `null.east` names a configuration of the null provider
                return Node("reference", ("null", name), (), left.at)
            return Node("attribute", name, (left,), left.at)
        if tree.type == "index":
            return Node("index", None, (left, self.key(inner[0], bound, depth)), left.at)
        steps = _children(inner[0])[1:]
        # The older `.*` form takes attribute names only: an index applies to its result.
        cut = next((n for n, step in enumerate(steps) if step.type == "index"), len(steps))
        inside = steps[:cut] if inner[0].type == "attr_splat" else steps
        names = tuple(self.text(_children(step)[-1]) for step in inside if step.type == "get_attr")
        keys = [self.key(_children(step)[0], bound, depth) for step in inside if step.type == "index"]
        node = Node("splat", names, (left, *keys), left.at)
        for step in steps[len(inside) :]:
            node = self.postfix(node, step, bound, depth)
        return node

    def key(self, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        if tree.type == "legacy_index":
            return self.node("literal", _number(self.text(tree).lstrip(". ")), [], tree)
        return self.read(_children(tree)[1], bound, depth)

    def expressions(self, tree: Tree, bound: frozenset[str], depth: int) -> list[Node]:
        return [self.read(child, bound, depth) for child in tree.children if child.type == "expression"]

    def term(self, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        inner = _children(tree)[0]
        if tree.type == "variable_expr":
            name = self.text(inner)
            return self.node("symbol", name, [], tree) if name in bound else self.node("reference", (name,), [], tree)
        if tree.type == "function_call":
            parts = []
            for given in tree.children:
                if given.type == "function_arguments":
                    parts = self.expressions(given, bound, depth)
                    if _children(given)[-1].type == "ellipsis":
                        parts[-1] = Node("spread", None, (parts[-1],), parts[-1].at)
            return self.node("call", self.text(inner), parts, tree)
        match inner.type:
            case "numeric_lit":
                return self.node("literal", _number(self.text(inner)), [], tree)
            case "bool_lit" | "null_lit":
                return self.node("literal", {"true": True, "false": False}.get(self.text(inner)), [], tree)
            case "string_lit":
                return self.node("literal", unescape(self.text(inner)[1:-1]), [], tree)
            case "tuple":
                return self.node("tuple", None, self.expressions(inner, bound, depth), tree)
            case "object":
                return self.node("object", None, self.members(inner, bound, depth), tree)
            case "for_tuple_expr" | "for_object_expr":
                return self.loop(inner, bound, depth)
            case "quoted_template" | "heredoc_template":
                return self.template(inner, bound, depth)
        return self.node("opaque", None, [], tree)

    def members(self, tree: Tree, bound: frozenset[str], depth: int) -> list[Node]:
        parts = []
        for member in tree.children:
            if member.type == "object_elem":
                key, value = self.expressions(member, bound, depth)
                written = _children(member)[0]
                if written.child_count == 1 and written.children[0].type == "variable_expr":
                    key = self.node("literal", self.text(written), [], written)
                parts += [key, value]
        return parts

    def loop(self, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        children = {child.type: child for child in tree.children}
        intro = children["for_intro"]
        names = ["", *(self.text(child) for child in intro.children if child.type == "identifier")][-2:]
        inside = bound.union(names)
        condition = [self.node("literal", True, [], tree)]
        if "for_cond" in children:
            condition = self.expressions(children["for_cond"], inside, depth)
        form = "tuple" if tree.type == "for_tuple_expr" else "groups" if "ellipsis" in children else "object"
        parts = self.expressions(intro, bound, depth) + condition + self.expressions(tree, inside, depth)[::-1]
        return self.node("for", (*names, form), parts, tree)

    def template(self, tree: Tree, bound: frozenset[str], depth: int) -> Node:
        plain = tree.type == "quoted_template"
        parts: list[Node] = []
        done = tree.start_byte + 1
        for child in tree.children:
            if child.type in ("template_interpolation", "template_directive", "quoted_template_end"):
                # The grammar drops white space around literal text, so it is taken from the source.
                start = child.end_byte - 1 if child.type == "quoted_template_end" else self.opening(child)
                if start > done and tree.type == "quoted_template":
                    literal = unescape(self.source[done:start].decode(errors="replace"))
                    parts.append(self.node("literal", literal, [], tree))
                    plain &= not literal.endswith(("$", "%")) or child.type == "quoted_template_end"  # may be an escape
                done = child.end_byte
                parts += self.pieces([child], bound, depth)
                plain &= child.type != "template_directive" and all(c.type != "strip_marker" for c in child.children)
        if plain and len(parts) == 1:
            return parts[0]  # "${x}" is x itself, whatever its type
        return self.node("template", plain, parts, tree)

    def opening(self, tree: Tree) -> int:
        return self.source.index(b"{", tree.start_byte) - 1

    def pieces(self, trees: list[Tree], bound: frozenset[str], depth: int) -> list[Node]:
        """The expressions in part of a template. Directives become the conditionals and loops that they are."""
        if depth > MAX_DEPTH:
            raise TooDeep
        parts = []
        for tree in trees:
            if tree.type == "template_interpolation":
                parts += self.expressions(tree, bound, depth)
            elif tree.type == "template_directive":
                head, *body = _children(_children(tree)[0])
                subject = self.expressions(head, bound, depth)
                names = ["", *(self.text(child) for child in head.children if child.type == "identifier")][-2:]
                cut = next((n for n, part in enumerate(body) if part.type == "template_else_intro"), len(body))
                first, second = (
                    self.node("template", False, self.pieces(half, bound.union(names), depth + 1), tree)
                    for half in (body[:cut], body[cut:])
                )
                if head.type == "template_if_intro":
                    parts.append(self.node("conditional", None, [*subject, first, second], tree))
                else:
                    always = self.node("literal", True, [], tree)
                    parts.append(self.node("for", (*names, "tuple"), [*subject, always, first], tree))
        return parts


def _number(text: str) -> int | float:
    return int(text) if text.isdigit() and len(text) < 40 else float(text) if "x" not in text else float.fromhex(text)


def _conditional(stack: list[Node | str], depth: int) -> Node:
    """`stack` holds terms and operators, last first."""
    if depth > MAX_DEPTH:
        raise TooDeep
    condition = _operation(stack, 1, depth)
    if not stack or stack[-1] != "?":
        return condition
    stack.pop()
    taken = _conditional(stack, depth + 1)
    stack.pop()
    return Node("conditional", None, (condition, taken, _conditional(stack, depth + 1)), condition.at)


def _operation(stack: list[Node | str], weakest: int, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise TooDeep
    left = stack.pop()
    if isinstance(left, str):
        operand = _operation(stack, 7, depth + 1)
        left = Node("operation", left, (operand,), operand.at)
    while stack and isinstance(operator := stack[-1], str) and operator not in "?:":
        strength = _PRECEDENCE.get(operator, 6)
        if strength < weakest:
            break
        stack.pop()
        left = Node("operation", operator, (left, _operation(stack, strength + 1, depth + 1)), left.at)
    return left
