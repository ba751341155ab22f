"""Provider sources, read from their text: every module has some, and parsing them all is slow."""

import re
from collections.abc import Iterator

from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, argument_hit

_UNDERSCORE = re.compile(rb'^[^#\n]*\bsource"?\s*[=:]\s*"(?:[^"/]+/)?[^"/.]*_[^"/.]*/[^"/]+"', re.M)


def provider_namespace_underscore(context: Context) -> Iterator[Hit]:
    for settings, _ in blocks_of(context, "terraform"):
        for block in settings.children("required_providers"):
            for requirement in block.arguments.values():
                if b"_" in requirement.text and _UNDERSCORE.search(requirement.text):
                    yield argument_hit(requirement)
