"""Recognising a known fault in the binary's output."""

import json
import re
from collections.abc import Iterator, Sequence

from tfwrap.rules.rule import Rule

MAX_BYTES = 2**20  # of the output's end, which is where a failure is
_DECORATION = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[╷│╵├─]+")


def flatten(output: str) -> str:
    """The words alone: no colour, no boxes, no wrapping, and JSON diagnostics as they would have been printed."""
    documents = [output] if re.match(r"\s*\{\s*\n", output) else output.split("\n")
    return " ".join(_DECORATION.sub("", " ".join(map(_plain, documents))).split())


def _plain(text: str) -> str:
    try:
        return " ".join(_messages(json.loads(text))) if text.lstrip().startswith("{") else text
    except (ValueError, RecursionError, AttributeError, TypeError):
        return text


def _messages(document: dict[str, object]) -> Iterator[str]:
    diagnostics = document.get("diagnostics") or [document.get("diagnostic")]
    for each in diagnostics if isinstance(diagnostics, list) else ():
        if each:
            code = each.get("snippet", {}).get("code", "")
            yield f"{each.get('severity', '').title()}: {each.get('summary')} {code} {each.get('detail', '')}"
        else:
            yield str(document.get("@message") or json.dumps(document))


def recognise(output: str, rules: Sequence[Rule]) -> list[Rule]:
    text = flatten(output)
    return [rule for rule in rules if rule.symptom and re.search(rule.symptom, text)]
