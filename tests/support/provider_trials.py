"""Holds a rule about a provider to what the real provider does, and records that. scripts/verify-rules runs it."""

import json
import re
import tomllib
from typing import NamedTuple

from tests.support.provider_builds import earlier_version, edge_versions, install, subject_of
from tests.support.provider_fix_trials import FixVerdict, as_toml, judge_fix
from tests.support.provider_fixtures import RECORDED_STATE, reduced, replay
from tests.support.rule_fixtures import RULES
from tests.support.rule_runs import HEADER, OUTCOMES, as_array
from tfwrap.base.versions import parse_version, within

REPLACED = "must be replaced"
FIX = "fix"


class Verdict(NamedTuple):
    showed: bool | None  # None when the run says nothing: with no complaint, the version lacks what the fixture uses
    complaints: list[str]
    states: dict = {}  # by variant, as the earlier steps left them


def _ending(step):
    return f"`{step.text}` ended with {step.status}: {step.output[-700:]}"


def _shows(rule, run):
    return bool(run.steps and re.search(rule.symptom, run.steps[-1].output))


def _failure(run):
    return next((_ending(step) for step in (*run.earlier, *run.steps) if step.failed()), None)


def _false_stops(rule, run, name):
    """An error must be borne out; and where the fault replaces objects, for each resource that the engine blames."""
    errors = [finding for finding in run.findings["apply"] if finding.severity == "error"]
    if errors and not _shows(rule, run):
        yield f"the engine stops {name}, but it does not show the symptom"
    for finding in errors if REPLACED in rule.symptom and _shows(rule, run) else ():
        address = ".".join(finding.hit.block.top.labels)
        if not re.search(rf"{re.escape(address)}(\[\S+\])? {REPLACED}", run.steps[-1].output):
            yield f"the engine stops {name} for {address}, which is not replaced"


def judge(rule, version, folders, *, with_near_misses):
    """Runs bad/ on one version. The near misses are ok/, and bad/ as a new project that began on this version."""
    source, ranges = subject_of(rule)
    on_trial = version, install(source, version, folders)
    first = earlier_version(rule)
    earlier = (first, install(source, first, folders)) if first else on_trial
    bad = replay(rule, "bad", earlier, on_trial)
    showed = _shows(rule, bad)
    if not showed and _failure(bad):
        cannot_run = not within(version, ranges) and _failure(replay(rule, "ok", earlier, on_trial))
        return Verdict(None, [] if cannot_run else [f"bad/ fails without the symptom; {_failure(bad)}"])
    complaints = list(_false_stops(rule, bad, "bad/"))
    if showed != within(version, ranges):
        complaints.append(f"bad/ {'shows' if showed else 'does not show'} the symptom; {_ending(bad.steps[-1])}")
    elif showed and not bad.findings["apply"]:
        complaints.append("the engine does not flag bad/")
    if not with_near_misses:
        return Verdict(showed, complaints)
    ok = replay(rule, "ok", earlier, on_trial)
    if _shows(rule, ok) or _failure(ok):
        complaints.append(f"ok/ fails or shows the symptom; {_failure(ok) or _ending(ok.steps[-1])}")
    if ok.findings["apply"]:
        complaints.append(f"the engine flags ok/ at line {ok.findings['apply'][0].hit.place.line}")
    if first and rule.severity == "error":
        complaints += _false_stops(rule, replay(rule, "bad", on_trial, on_trial), "a new project")
    return Verdict(showed, complaints, {"bad": reduced(bad.state, rule), "ok": reduced(ok.state, rule)})


def start_trials(pool, rule, folders):
    """{version, or FIX: its future verdict}. The near misses are tried on the newest affected version."""
    _, ranges = subject_of(rule)
    versions = edge_versions(rule)
    newest = [version for version in versions if within(version, ranges)][-1]
    trials = {each: pool.submit(judge, rule, each, folders, with_near_misses=each == newest) for each in versions}
    return trials | ({FIX: pool.submit(judge_fix, rule, folders)} if rule.fix else {})


def conclude(rule, trials, *, record):
    """Prints what the trials of one rule found, and returns whether they agree with it."""
    verdicts = {}
    for version, trial in trials.items():
        error = trial.exception()  # one run that hangs must not cost the results of the rest
        failed = FixVerdict([], [], [repr(error)]) if version == FIX else Verdict(None, [repr(error)])
        verdicts[version] = failed if error else trial.result()
    complaints = [f"{version}: {text}" for version, verdict in verdicts.items() for text in verdict.complaints]
    of_fix = verdicts.pop(FIX, None)
    if record:
        _record(rule, verdicts, of_fix)
    showing = sum(bool(verdict.showed) for verdict in verdicts.values())
    print(f"{'FAIL' if complaints else 'ok  '} {rule.id}: {len(verdicts)} versions, {showing} show it")
    print("".join(f"       {text}\n" for text in complaints), end="", flush=True)
    return not complaints


def _record(rule, verdicts, of_fix):
    source, _ = subject_of(rule)
    text = f'{HEADER}\n["{source}"]\n'
    results = {each: verdict.showed for each, verdict in verdicts.items() if not verdict.complaints}
    for key, showed in OUTCOMES.items():
        versions = [version for version, result in results.items() if result is showed]
        if versions or showed is not None:
            text += f"{key} = {as_array(versions)}\n"
    (RULES / rule.id / "runs.toml").write_text(text + (as_toml(of_fix) if of_fix else ""))
    for verdict in verdicts.values():
        if any(state["resources"] for state in verdict.states.values()):
            lines = [f' "{variant}": {json.dumps(state)}' for variant, state in verdict.states.items()]
            (RULES / rule.id / RECORDED_STATE).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def recorded_runs(rule):
    """{version: whether it showed the fault, or None if it lacks what the fixture uses}"""
    path = RULES / rule.id / "runs.toml"
    table = tomllib.loads(path.read_text())[subject_of(rule)[0]] if path.exists() else {}
    return {parse_version(number): OUTCOMES[key] for key, numbers in table.items() for number in numbers}
