"""The code of a baseline and of a candidate: how their plans are paired, and what only the code can tell."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.hidden_changes import hidden_changes
from tfwrap.rehearsal.plan_pair import PlanPair, Spot
from tfwrap.rehearsal.plans import Plan
from tfwrap.rehearsal.unplanned import Unplanned, may_have_unplanned, new_providers, unplanned_in_code
from tfwrap.rehearsal.variant_code import VariantCode


class CodePair(NamedTuple):
    before: VariantCode
    after: VariantCode

    def paired(
        self, current: Plan, planned: Plan, moved: Mapping[str, str] = {}, *, only_known: bool = False
    ) -> PlanPair:
        """Compare two plans. `moved` pairs objects that both would create, before any `moved` block does."""
        old, new = ({(source.short, version) for source, version in _installed(side)} for side in self)
        return PlanPair(
            current,
            planned,
            moved_providers={source for source, _ in old ^ new},
            output_actions=self._oldest_line >= (0, 14),
            new_addresses=partial(self._new_addresses, moved),
            only_known=only_known,
        )

    def _new_addresses(self, moved: Mapping[str, str], addresses: list[str]) -> dict[str, str]:
        return {**self.after.new_addresses(addresses), **moved}

    @property
    def _oldest_line(self) -> tuple[int, int]:
        return min(side.variant.program.version.line for side in self)

    def hidden_changes(self, pair: PlanPair, spots: set[Spot]) -> set[Spot]:
        """Of the spots that the plans could not compare, return those whose code has changed."""
        if not spots or self._is_same(pair.current, pair.candidate):
            return set()
        return hidden_changes(pair, spots, self.before, self.after)

    def unplanned(self, current: Plan | None, planned: Plan | None) -> tuple[Unplanned, ...]:
        """Return what the candidate changes that no plan shows. The plans, if there are any, spare reading the code."""
        providers = []
        if self._oldest_line >= (0, 14):  # an older release writes no lock
            providers = new_providers(self.before.installed.lock, self.after.installed.lock)
        if current and planned:
            has_signs = may_have_unplanned(current.code) or may_have_unplanned(planned.code)
            if not has_signs or self._is_same(current, planned):
                return tuple(providers)
        return (*unplanned_in_code(self.before, self.after), *providers)

    def _is_same(self, current: Plan, planned: Plan) -> bool:
        """True if both sides certainly have the same code, templates and scripts."""
        old, new = self.before.variant, self.after.variant
        return current.code == planned.code and old.files == new.files and not new.own_modules


def locked_versions(lock: ProviderLock) -> set[tuple[ProviderSource, str]]:
    return {(source, entry.version) for source, entry in lock.entries.items()}


def _installed(code: VariantCode) -> set[tuple[ProviderSource, str]]:
    return locked_versions(code.installed.lock)
