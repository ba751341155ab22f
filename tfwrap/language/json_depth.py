"""Refusing JSON that is nested too deeply. How deep Python's own decoder goes depends on its release."""

import json
import re
from itertools import accumulate
from typing import Any

from tfwrap.language.syntax import MAX_DEPTH

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as signed bytes, 1 and -1
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[{]}")


def is_too_deep(data: bytes) -> bool:
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return False
    steps = _STRING.sub(b"", data).translate(_AS_STEPS, _ALL_BUT_BRACKETS)
    return max(accumulate(memoryview(steps).cast("b")), default=0) > MAX_DEPTH


def load_json(data: bytes, **options: Any) -> Any:
    """Decode JSON. Raises ValueError for whatever it cannot read, or is nested too deeply."""
    if is_too_deep(data):
        raise ValueError(f"nested more than {MAX_DEPTH} deep")
    return json.loads(data.decode("utf-8-sig"), **options)
