"""What to do when the state was written by a newer version of a provider than the one that runs."""

import re
from collections.abc import Iterator

from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Rule, RuleKind, Severity

_SYMPTOM = "Resource instance managed by newer provider version"
_PROVIDER = r'Upgrade the "?(?:[\w.:-]+/)*([\w-]+)"? provider to work with this state'
_EXPLANATION = (
    "A newer version of the provider stored an object in a new format, and no provider converts one back. "
    "Someone applied with a newer version, or the provider lock was moved back afterwards. "
    "The state does not say which version it was."
)


def newer_state_faults(text: str, engine: Engine) -> Iterator[Rule]:
    """Yield the fault once for each provider that the output names."""
    if _SYMPTOM not in text:
        return
    for name in dict.fromkeys(re.findall(_PROVIDER, text)) or ["NAME"]:
        locked = [each for each in engine.dependencies.providers if each.provider and each.provider.type == name]
        provider = locked[0].source if locked else name
        title = f"the state was written by a newer version of the provider than {locked[0] if locked else 'this'}"
        workaround = (
            "If a colleague or a pipeline upgraded it, take their .terraform.lock.hcl and run `init`. "
            f"Otherwise run `tfwrap upgrade --provider {provider} --no-rehearse`, with `--bump` if a constraint "
            "holds it back. To stay on this version, restore the state from before that apply, or remove each "
            "object with `state rm` and import it again. Do not edit `schema_version` in the state."
        )
        yield Rule(
            id="state-from-newer-provider",
            title=title,
            severity=Severity.ERROR,
            affected={},
            kind=RuleKind.PROJECT,
            explanation=_EXPLANATION,
            workaround=workaround,
        )
