"""Asking Terragrunt, in a private copy, what a unit's computed values are."""

import json
from typing import Any, NamedTuple

from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.runner import running
from tfwrap.rehearsal.site import Generated, Site
from tfwrap.rehearsal.variant import Variant


class Rendered(NamedTuple):
    """What gives a unit its versions. Paths are those of the checkout. It may hold secrets."""

    source: str
    constraint: str
    generated: dict[str, str]  # the text of each file that it generates, by its path
    program: str = ""  # its `terraform_binary`


def render(site: Site, variant: Variant, generated: Generated) -> Rendered | Failure:
    with running(site, variant, generated) as runner:
        assert runner.terragrunt is not None
        completed = runner.terragrunt.run(["render", "--json"], site.folder)
        if completed.status != 0:
            return runner.failure(Phase.INIT, completed)
        text = runner.copy.with_real_paths(completed.output.decode(errors="replace"))
    try:
        return _read(json.loads(text[text.rindex("\n{") if "\n{" in text else 0 :]))
    except (ValueError, KeyError, TypeError, AttributeError):
        return Failure(Phase.INIT, "`terragrunt render` printed nothing in a format that tfwrap knows")


def _read(document: dict[str, Any]) -> Rendered:
    blocks = [block for block in (document.get("generate") or {}).values() if not block.get("disable")]
    return Rendered(
        source=(document.get("terraform") or {}).get("source") or "",
        constraint=document.get("terraform_version_constraint") or "",
        generated={block["path"]: block["contents"] for block in blocks},
        program=document.get("terraform_binary") or "",
    )
