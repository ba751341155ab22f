"""The values in a tfvars file, each read only when it is asked for."""

import re
from typing import Any

from tfwrap.language import lexicon
from tfwrap.language.calculate import constant
from tfwrap.language.literals import KEYWORDS, normalized, number, unescape
from tfwrap.language.syntax import MAX_DEPTH, Broken, RawArguments, TooDeep
from tfwrap.language.values import UNKNOWN, Items, Kind, Members, NotKnown, Value, as_string, from_plain

_SPACE = lexicon.SPACE.decode()
_STRING = f'"{lexicon.QUOTED_TEXT.decode()}"'
_WORD = r"[\w.-]++"
_HEREDOC = rf"<<-?(\w++)\r?\n(?:(?![ \t]*+\4\s*?\n){lexicon.HEREDOC_TEXT.decode()}\n)*+[ \t]*+\4"
# A comma, a key, and a value or a bracket. Anything else gives a last group that is no value.
_ITEM = rf"{_SPACE}(,?){_SPACE}(?:({_STRING}|{_WORD})[ \t]*+[=:]\s*+)?({_STRING}|{_WORD}|{_HEREDOC}|.|\Z)"
_OPENED = {"[": Kind.TUPLE, "{": Kind.OBJECT}


class NotData(Exception):
    """The text has an operator, a template or a loop in it, so it needs the parser."""


class VariableFile:
    def __init__(self, source: bytes, *, is_json: bool) -> None:
        """Find the file's variables. Raises Broken or TooDeep."""
        self._source = source
        self._spans: RawArguments = {}
        self._decoded: dict[str, Any] = {}
        self._values: dict[str, Value] = {}
        if is_json:
            self._decoded = _decoded(source)
        else:
            from tfwrap.language.hcl_outline import read_body

            self._spans, _ = read_body(source)

    def __contains__(self, name: str) -> bool:
        return name in self._spans or name in self._decoded

    def value(self, name: str) -> Value:
        if name not in self._values:
            if name in self._decoded:
                self._values[name] = from_plain(self._decoded[name])
            else:
                _, start, end = self._spans[name]
                self._values[name] = read_value(self._source[start:end])
        return self._values[name]

    def first_error(self) -> int | None:
        """Where a value is not an expression. One that is plain data needs no parser to tell."""
        for name, (_, start, end) in self._spans.items():
            if self.value(name) is UNKNOWN:
                from tfwrap.language import hcl

                if hcl.is_refused(self._source[start:end]):
                    return start
        return None


def _decoded(source: bytes) -> dict[str, Any]:
    from tfwrap.language.json_depth import load_json

    try:
        document = load_json(source, parse_int=_number, parse_float=_number)
    except ValueError:
        raise Broken(0) from None
    if not isinstance(document, dict):
        raise Broken(0)
    return document


def _number(text: str) -> Value:
    amount = number(text)
    return UNKNOWN if amount is None else amount


def read_value(text: bytes) -> Value:
    """The value of an expression that refers to nothing."""
    try:
        return read_data(text.decode(errors="replace"))
    except NotData:
        from tfwrap.language import hcl

    try:
        return constant(hcl.expression(text, 0))
    except TooDeep:
        return UNKNOWN


def read_data(text: str) -> Value:
    """Read literals in objects and tuples, as generated files have by the thousand.

    The parser alone takes longer over those than a whole small plan does; this takes a tenth of that.
    """
    outermost = Items(Kind.TUPLE)
    current: Items | Members = outermost
    enclosing: list[Items | Members] = []
    for item in re.finditer(_ITEM, text + "\n", re.S):
        comma, key, token, _ = item.groups()
        if token in ("]", "}", ""):
            if key or (token and not enclosing):
                raise NotData
            current = enclosing.pop() if token else current
            continue
        value = _token_value(token)
        if isinstance(current, Members) and key:
            current[_key(key)] = value
        elif isinstance(current, Items) and not key and bool(comma) == bool(current):
            current.append(value)
        else:
            raise NotData
        if token in _OPENED and isinstance(value, Items | Members):
            enclosing.append(current)
            current = value
            if len(enclosing) > MAX_DEPTH:
                raise NotData
    if enclosing or len(outermost) != 1:
        raise NotData
    return outermost[0]


def _token_value(token: str) -> Value:
    if token[0] == '"' and len(token) > 1:
        return normalized(unescape(token[1:-1]))
    if token == "{":
        return Members(Kind.OBJECT)
    if token == "[":
        return Items(Kind.TUPLE)
    if token in KEYWORDS:
        return KEYWORDS[token]
    if token.startswith("<<"):
        return UNKNOWN
    amount = number(token)
    if amount is None:
        raise NotData
    return amount


def _key(written: str) -> str:
    if written[0] == '"':
        return normalized(unescape(written[1:-1]))
    if written.replace("-", "_").isidentifier() and written[0] != "-":
        return normalized(written)
    try:
        return as_string(number(written))  # `1.0` is the key "1"
    except NotKnown:
        raise NotData from None
