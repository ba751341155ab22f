"""What a comparison amounts to. Every command that rehearses gives one of the same three verdicts."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from tfwrap.assessment.reasons import Proof
from tfwrap.project.evidence import Basis
from tfwrap.rehearsal.comparison import Comparison, Doubt, HiddenChange, Reached
from tfwrap.rehearsal.data_folder import DEFAULT_WORKSPACE
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.failures import Failure

_BASES = {Reached.NOTHING: Basis.RULES, Reached.VALIDATE: Basis.VALIDATE, Reached.PLAN: Basis.PLAN}
NO_STATE = "the state is empty here, so the rehearsal shows nothing about what exists"


class Verdict(StrEnum):
    """The best comes first."""

    AGREES = "agrees"
    CANNOT_TELL = "cannot tell"
    DIFFERS = "differs"


class Trial(NamedTuple):
    """A comparison with its verdict, and the names that a report gives it."""

    root: str  # the folder as it is shown; for a stack, that of one of its units
    baseline: str  # what the candidate was compared with, such as "1.5.7"
    comparison: Comparison
    verdict: Verdict
    lacks_state: bool = False  # it has none here, and nothing says that it has none elsewhere
    is_rebuild: bool = False  # both sides were given an empty state

    @property
    def name(self) -> str:
        if self.is_rebuild:
            name = self._replace(is_rebuild=False).name
            return "a plan from an empty state" if name == "." else f"{name}, from an empty state"
        workspace = self.comparison.workspace
        if workspace == DEFAULT_WORKSPACE:
            return self.root
        return f"workspace {workspace}" if self.root == "." else f"{self.root} (workspace {workspace})"

    @property
    def basis(self) -> Basis:
        return _BASES[self.comparison.reached]

    @property
    def obstacles(self) -> list[Failure | Doubt | str]:
        """Why the plans, if there are any, do not speak for the real folder."""
        no_plan = self.comparison.no_plan
        return [*([no_plan] if no_plan else []), *([NO_STATE] if self.lacks_state else []), *self.comparison.doubts]

    @property
    def compared_plans(self) -> bool:
        """True if plans were compared, and they are those that the real folder would make."""
        return self.comparison.reached is Reached.PLAN and not (self.comparison.doubts or self.lacks_state)

    @property
    def left_nothing_out(self) -> bool:
        """True if agreement may overrule a rule. What was not compared never does."""
        found = self.comparison
        other_workspaces = set(found.workspaces_left_out) - {DEFAULT_WORKSPACE}
        return self.compared_plans and not (found.unsteady or found.unknown or found.is_partial or other_workspaces)


def hidden_in(comparison: Comparison) -> list[Difference]:
    """Return the values whose code has changed, and which no plan could compare."""
    return [each for doubt in comparison.doubts if isinstance(doubt, HiddenChange) for each in doubt.differences]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index, default=Verdict.AGREES)


def proof_of(trials: Iterable[Trial]) -> Proof:
    """Return the most that all the trials show. One in which only the candidate fails does not lower it."""
    proofs = []
    for trial in trials:
        has_only_failed = trial.comparison.failure is not None and trial.comparison.pending is not None
        if trial.left_nothing_out or has_only_failed:
            proofs.append(Proof.WHOLE_PLAN)
        elif trial.compared_plans:
            proofs.append(Proof.PLAN)
        else:
            proofs.append(Proof.NOTHING if trial.basis is Basis.RULES else Proof.RUN)
    return min(proofs, default=Proof.NOTHING)
