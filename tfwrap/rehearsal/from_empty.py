"""Planning a baseline and a candidate from an empty state, to compare what each would create."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple

from tfwrap.rehearsal.baseline import Baseline, Vet
from tfwrap.rehearsal.code_pair import CodePair
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.data_folder import LOCAL_STATES
from tfwrap.rehearsal.describing import described, with_differences
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.initialising import init, keep_installed
from tfwrap.rehearsal.plan_pair import PlanPair, Spot
from tfwrap.rehearsal.planning import make_plan
from tfwrap.rehearsal.plans import Plan, without_instance_keys
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.redaction import Redaction
from tfwrap.rehearsal.runner import running
from tfwrap.rehearsal.site import Generated, Site
from tfwrap.rehearsal.terragrunt_protocol import EMPTY_STATE_FILE
from tfwrap.rehearsal.variant import Variant
from tfwrap.rehearsal.variant_code import VariantCode

_NOT_EMPTY = Failure(Phase.INIT, "an empty state could not be put in place of the backend")


class _Planned(NamedTuple):
    code: VariantCode
    plan: Plan


class EmptyPair:
    """Compares candidates with one baseline at one site. Not for two threads at once.

    An override file gives each side a local backend in an empty folder, so the real one is not even started.
    """

    def __init__(
        self, site: Site, variant: Variant | Failure, generated: Generated, vet: Vet, real: Baseline | None
    ) -> None:
        """`real` is the same baseline on the real state, whose modules and providers are used again."""
        settings = site.settings._replace(from_empty=True, storage=None)
        self._site = site._replace(settings=settings, backend_settings={})
        self._workspace = real.workspace if real else site.workspace
        self._vet = vet
        self._emptying = _empty_state(site, {site.workspace, self._workspace})
        emptied = variant if isinstance(variant, Failure) else variant.with_files(self._emptying)
        self._baseline = Baseline(self._site, emptied, generated, vet, real)
        self._unsteady = cache(self._find_unsteady)  # 3.11's cached_property lets one root run at a time

    def compare(self, variant: Variant, generated: Generated, moved: Mapping[str, str]) -> Comparison:
        """It may raise OSError and Unsteady."""
        baseline = self._baseline
        with self._site.pool.turns:
            run_candidate = partial(self._plan, variant.with_files(self._emptying), generated)
            sides: list[Callable[[], _Planned | Failure | None]] = [run_candidate, baseline.run]
            candidate, _ = together(sides)
            found = Comparison(self._site.folder, self._workspace, Reached.PLAN, has_objects=False)
            if baseline.plan is None or baseline.plan.has_objects:
                return found._replace(reached=Reached.NOTHING, no_plan=baseline.no_plan or _NOT_EMPTY)
            found = found._replace(pending=baseline.plan.counts)
            if isinstance(candidate, Failure):
                return found._replace(failure=candidate.without(self._site.settings.secrets))
            assert candidate is not None
            codes = CodePair(baseline.code, candidate.code)
            return self._judge(found, codes.paired(baseline.plan, candidate.plan, moved, only_known=True))

    def _plan(self, variant: Variant, generated: Generated) -> _Planned | Failure | None:
        baseline = self._baseline
        baseline.initialised.wait()
        if baseline.no_plan:
            return None
        with running(self._site, variant, generated) as runner:
            if failure := init(runner, baseline.installed, backend=True):
                return failure
            installed = keep_installed(runner)
            plan = self._vet(variant, installed) or make_plan(runner, in_full=True)
        if isinstance(plan, Failure):
            return plan
        return _Planned(VariantCode(variant, installed, self._site.settings.world), plan)

    def _judge(self, found: Comparison, pair: PlanPair) -> Comparison:
        spots = pair.differing
        if any(_is_in_shared_object(spot, pair) for spot in spots):
            spots = spots - self._unsteady()
        secrets = self._site.settings.secrets
        return with_differences(found, pair, spots, secrets)._replace(
            lost=described(pair, pair.lost, Redaction(secrets, pair.current, pair.candidate)),
            unsteady=described(pair, pair.differing - spots),
            unknown=described(pair, pair.unknown),
            moved=pair.moved,
            planned=pair.candidate.counts,
            planned_blocks=frozenset(map(without_instance_keys, pair.candidate.objects)),
        )

    def _find_unsteady(self) -> set[Spot]:
        """Return where two plans of the baseline differ, as with the time or the folder's path."""
        assert self._baseline.plan
        return PlanPair(self._baseline.plan, self._baseline.plan_again()).differing


def _is_in_shared_object(spot: Spot, pair: PlanPair) -> bool:
    old, new = pair.sides[spot.address]
    return old.action == new.action


def _empty_state(site: Site, workspaces: set[str]) -> dict[str, bytes | None]:
    """Return the files that give a root an empty state in these workspaces, and hide any local one."""
    folder = site.pool.new_folder()
    for name in workspaces:
        os.makedirs(os.path.join(folder, name), exist_ok=True)
    path, workspace_dir = (json.dumps(each, ensure_ascii=False) for each in (os.path.join(folder, ".state"), folder))
    block = f'terraform {{\n  backend "local" {{\n    path = {path}\n    workspace_dir = {workspace_dir}\n  }}\n}}\n'
    hidden = dict.fromkeys(os.path.join(site.folder, name) for name in LOCAL_STATES)
    return {**hidden, os.path.join(site.folder, EMPTY_STATE_FILE): os.fsencode(block)}
