"""Finding a sensitive value in text that no plan marks, as a provider may copy one into any attribute."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote, unquote_plus

from tfwrap.rehearsal.failures import Secrets
from tfwrap.rehearsal.plans import Number, Plan, leaves, parse_json

_PREFIX = 4  # a shorter secret counts only where it stands as a word of its own, or it would be found everywhere
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{2,}")


class Redaction:
    """Knows the secrets that were given to a run, and all that some plans mark. It gathers them on first use."""

    def __init__(self, secrets: Secrets, *plans: Plan) -> None:
        self._secrets = secrets
        self._plans = plans
        self._answers: dict[str, bool] = {}

    def hides(self, text: str) -> bool:
        """True if the text is a secret or holds one: as it is, escaped for JSON or for a URL, or in base64."""
        if text not in self._answers:
            self._answers[text] = text in self._keys or (bool(self._texts) and self._holds_a_secret(text))
        return self._answers[text]

    def _holds_a_secret(self, text: str) -> bool:
        if any(self._has_long_secret(form) or self._has_short_secret(form) for form in _plain_forms(text)):
            return True
        decoded = [form for each in _from_base64(text) for form in _plain_forms(each)]
        return any(form in self._texts or self._has_long_secret(form) for form in decoded)

    def _has_long_secret(self, text: str) -> bool:
        for start in range(len(text) - _PREFIX + 1):
            for length in self._lengths.get(text[start : start + _PREFIX], ()):
                if text[start : start + length] in self._texts:
                    return True
        return False

    def _has_short_secret(self, text: str) -> bool:
        return text.strip() in self._texts or (self._short is not None and self._short.search(text) is not None)

    @cached_property
    def _leaves(self) -> list[tuple[tuple[str | int, ...], Any]]:
        return [leaf for plan in self._plans for leaf in plan.sensitive_leaves()]

    @cached_property
    def _keys(self) -> set[str]:
        """The keys of sensitive maps. Many are common words, so they count only where they are the whole text."""
        return {step for path, _ in self._leaves for step in path if isinstance(step, str)}

    @cached_property
    def _texts(self) -> set[str]:
        whole = {*self._secrets.values(), *_as_text(leaf for _, leaf in self._leaves)}
        whole |= {part for text in whole for part in _json_parts(text)}
        lines = {line.strip() for text in whole for line in re.split(r"[\x00-\x1f]", text)}
        return (lines | set(map(_without_escapes, lines))) - {""}

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """The lengths of the secrets that start in each way, so that a search does not try every secret."""
        lengths: dict[str, set[int]] = {}
        for text in self._texts:
            if len(text) >= _PREFIX:
                lengths.setdefault(text[:_PREFIX], set()).add(len(text))
        return lengths

    @cached_property
    def _short(self) -> re.Pattern[str] | None:
        words = [re.escape(text) for text in self._texts if len(text) < _PREFIX and re.search(r"[^\W_]", text)]
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(words)})(?![^\W_])") if words else None


def _as_text(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, Number):
            yield str(value.value)
        elif isinstance(value, str):
            yield value


def _json_parts(text: str) -> Iterator[str]:
    """Yield the values in a secret that is a JSON document, as a secret store's often are."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            yield from _as_text(leaf for _, leaf in leaves(parse_json(text)))


def _plain_forms(text: str) -> set[str]:
    return {text, _without_escapes(text), unquote(text), unquote_plus(text)}


def _without_escapes(text: str) -> str:
    """Undo JSON's escapes, however often they were applied. A secret's own backslashes are dropped likewise."""
    if "\\" not in text:
        return text
    return _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape.group(1), 16)), text).replace("\\", "")


def _from_base64(text: str) -> Iterator[str]:
    for run in _BASE64.findall(text):
        with suppress(binascii.Error, UnicodeDecodeError):
            yield base64.urlsafe_b64decode(run + "==").decode()
