"""The value of one expression, given a way to look up the names in it."""

import operator
from collections.abc import Callable, Mapping

from tfwrap.language.literals import normalized
from tfwrap.language.syntax import (
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Index,
    Literal,
    Names,
    Node,
    Object,
    Operation,
    Reference,
    Spread,
    Symbol,
    Template,
    Tuple,
)
from tfwrap.language.values import (
    MAX_ITEMS,
    UNKNOWN,
    Absent,
    Budget,
    Items,
    Kind,
    Members,
    NotKnown,
    Value,
    as_bool,
    as_integer,
    as_items,
    as_number,
    as_string,
    attribute,
    equal,
    wholly_known,
)

Lookup = Callable[[Names], Value]  # may raise NotKnown
HostCall = Callable[[str, list[Value]], Value]  # for the functions that are not built in
Symbols = Mapping[str, Value]  # what enclosing loops bind

_COMPARISONS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Calculator:
    def __init__(self, lookup: Lookup, budget: Budget, host_call: HostCall | None = None) -> None:
        self._lookup = lookup
        self._budget = budget
        self._host_call = host_call

    def value(self, node: Node, symbols: Symbols) -> Value:
        """Return an expression's value, or UNKNOWN if it is not plainly known or the binary would refuse it."""
        if isinstance(node, Literal):
            return normalized(node.value) if isinstance(node.value, str) else node.value
        try:
            self._budget.spend()
            result = self._calculate(node, symbols)
        except NotKnown:
            return UNKNOWN
        if isinstance(result, Items | Members) and len(result) > MAX_ITEMS:
            return UNKNOWN
        return result

    def _each(self, nodes: tuple[Node, ...], symbols: Symbols) -> list[Value]:
        return [self.value(node, symbols) for node in nodes]

    def _calculate(self, node: Node, symbols: Symbols) -> Value:
        match node:
            case Reference() | Symbol() | Attribute() | Index():
                return self._traversal(node, symbols)
            case FunctionCall():
                return self._call(node, symbols)
            case Conditional():
                return self._conditional(node, symbols)
            case Operation():
                return _operate(node.operator, self._each(node.operands, symbols))
            case Tuple():
                return Items(Kind.TUPLE, self._each(node.items, symbols))
            case Object():
                keys = map(as_string, self._each(node.keys, symbols))
                return Members(Kind.OBJECT, zip(keys, self._each(node.values, symbols), strict=True))
            case Template(plain=True):
                from tfwrap.language.functions import joined

                return joined([as_string(piece) for piece in self._each(node.parts, symbols)])
            case For():
                return self._loop(node, symbols)
        return UNKNOWN

    def _traversal(self, node: Node, symbols: Symbols) -> Value:
        match node:
            case Reference():
                return self._lookup(node.names)
            case Symbol():
                return symbols.get(node.name, UNKNOWN)
            case Attribute():
                return attribute(self._traversal(node.source, symbols), node.name)
            case Index():
                return _element(self._traversal(node.source, symbols), self.value(node.key, symbols))
        return self.value(node, symbols)

    def _call(self, node: FunctionCall, symbols: Symbols) -> Value:
        from tfwrap.language import functions

        if node.name == "try":
            return self._first_that_exists(node.arguments, symbols)
        call = functions.call if functions.is_known(node.name) else self._host_call
        if call is None:
            return UNKNOWN
        arguments: list[Value] = []
        for argument in node.arguments:
            if isinstance(argument, Spread):
                arguments += as_items(self.value(argument.source, symbols))
            else:
                arguments.append(self.value(argument, symbols))
        return call(node.name, arguments)

    def _first_that_exists(self, choices: tuple[Node, ...], symbols: Symbols) -> Value:
        """Evaluate `try`. We do not notice every error, so only a plain chain of names and keys can pass."""
        for choice in choices[:-1]:
            if not _is_plain_traversal(choice):
                return UNKNOWN
            try:
                return self._traversal(choice, symbols)
            except Absent:
                continue
        return self.value(choices[-1], symbols) if choices else UNKNOWN

    def _conditional(self, node: Conditional, symbols: Symbols) -> Value:
        """Evaluate `a ? b : c`. The result's type suits both branches, so the one not taken can change it."""
        holds = as_bool(self.value(node.condition, symbols))
        taken = self.value(node.branch(holds), symbols)
        not_taken = node.branch(not holds)
        if taken is None or (isinstance(not_taken, Literal) and not_taken.value is None):
            return taken
        other = self.value(not_taken, symbols)
        if type(taken) is type(other) and isinstance(taken, str | int):
            return taken
        from tfwrap.language.unify import unify

        result, _ = unify([taken, other])
        if not wholly_known(other) and result != taken:
            result, _ = unify([taken, UNKNOWN])  # the other may have an error, and then it has no type
        return result

    def _loop(self, node: For, symbols: Symbols) -> Value:
        items = Items(Kind.TUPLE)
        members = Members(Kind.OBJECT)
        for key, element in _pairs(self.value(node.source, symbols)):
            self._budget.spend()
            inside = {**symbols, node.key_name: key, node.value_name: element}
            if not as_bool(self.value(node.condition, inside)):
                continue
            item = self.value(node.item, inside)
            if node.key is None:
                items.append(item)
                continue
            name = as_string(self.value(node.key, inside))
            if node.groups:
                as_items(members.setdefault(name, Items(Kind.TUPLE))).append(item)
            elif name in members:
                raise NotKnown
            else:
                members[name] = item
        return items if node.key is None else members


def constant(node: Node) -> Value:
    """The value of an expression that may refer to nothing, as in a tfvars file."""
    try:
        return Calculator(lambda _: UNKNOWN, Budget()).value(node, {})
    except RecursionError:  # a chain of operators has no limit on its length
        return UNKNOWN


def _element(source: Value, key: Value) -> Value:
    if source is None or isinstance(source, Members):
        return attribute(source, as_string(key))
    items = as_items(source)
    index = as_integer(key)
    if items.kind is Kind.SET or index < 0:
        raise NotKnown
    if index >= len(items):
        raise Absent
    if items.kind is None:
        raise NotKnown  # it may be a set, which has no index
    return items[index]


def _is_plain_traversal(node: Node) -> bool:
    while isinstance(node, Attribute | Index):
        if isinstance(node, Index) and not _is_plain_traversal(node.key):
            return False
        node = node.source
    return isinstance(node, Reference | Symbol | Literal)


def _pairs(source: Value) -> list[tuple[Value, Value]]:
    """The keys and elements that a loop goes through."""
    if isinstance(source, Members):
        return [(key, source[key]) for key in sorted(source)]
    items = as_items(source)
    if items.kind is Kind.SET:
        return [(item, item) for item in items]
    if items.kind is None:
        return [(UNKNOWN, item) for item in items]
    return list(enumerate(items))


def _operate(symbol: str, operands: list[Value]) -> Value:
    match symbol, operands:
        case "!", [operand]:
            return not as_bool(operand)
        case "-", [operand] if as_number(operand) != 0:  # the binary has a negative zero, which as a string is "-0"
            return -as_number(operand)
        case "==" | "!=", [left, right]:
            return equal(left, right) == (symbol == "==")
        case "&&" | "||", [left, right]:
            conditions = [as_bool(left), as_bool(right)]
            return all(conditions) if symbol == "&&" else any(conditions)
        case _, [left, right] if symbol in _COMPARISONS:
            return bool(_COMPARISONS[symbol](as_number(left), as_number(right)))
        case _, [left, right]:
            return _arithmetic(symbol, as_integer(left), as_integer(right))
    raise NotKnown


def _arithmetic(symbol: str, left: int, right: int) -> Value:
    """Calculate with whole numbers only, as the binary keeps ten times as many digits of a fraction as Python."""
    if symbol in _ARITHMETIC:
        result = _ARITHMETIC[symbol](left, right)
        if symbol == "*" and result == 0 and min(left, right) < 0:
            raise NotKnown  # negative zero
        return as_number(result)
    if not (0 <= left < 2**53 and 0 < right < 2**53):
        raise NotKnown
    quotient, remainder = divmod(left, right)
    if symbol == "%":
        return remainder
    return UNKNOWN if remainder else quotient
