"""The versions of a provider that a configuration allows, and how the provider lock must spell a constraint."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.versions import Constraint, Term, Version, parse_constraint
from tfwrap.language.blocks import Place
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal, Node, Object
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.objects.providers import required_providers, source_of

_OPERATORS_IN_ORDER = (">", ">=", "=", "~>", "<=", "<", "!=")


class ProviderConstraint(NamedTuple):
    source: ProviderSource
    constraint: Constraint
    place: Place
    written: Literal

    def allows(self, version: Version) -> bool:
        return all(as_for_providers(term).allows(version) for term in self.constraint.terms)


def as_for_providers(term: Term) -> Term:
    """For a provider, `~> 1` means `~> 1.0`. In `required_version` it has no upper bound."""
    return term._replace(written=max(term.written, 2))


def constraints_in(folder: Folder) -> Iterator[ProviderConstraint]:
    """Yield those of a module's constraints that can be read."""
    for source, place, written in written_constraints(folder):
        if constraint := parse_constraint(str(written.value)):
            yield ProviderConstraint(source, constraint, place, written)


def written_constraints(folder: Folder) -> Iterator[tuple[ProviderSource, Place, Literal]]:
    """Yield each `version` in a module's `required_providers` and `provider` blocks."""
    written: list[tuple[str, Node | None, Place]] = []
    for name, entry in required_providers(folder).items():
        node = entry.expression
        written.append((name, node.named_members().get("version") if isinstance(node, Object) else node, entry.place))
    for block in folder.of("provider"):
        if argument := block.arguments.get("version"):
            written.append((block.name, argument.expression, argument.place))
    for name, version, place in written:
        if isinstance(version, Literal) and version.value is not None:
            yield source_of(folder, name), place, version


def can_be_met(constraints: Sequence[ProviderConstraint]) -> bool:
    """False if no version, published or not, meets them all. One that names a prerelease is taken to be met."""
    terms = [term for each in constraints for term in each.constraint.terms]
    if any(term.pre for term in terms):
        return True
    # The least version that is allowed is a bound, or follows one.
    bounds = {Version(0, 0, 0), *(term.version for term in terms)}
    candidates = bounds | {bound._replace(patch=bound.patch + 1) for bound in bounds}
    return any(all(each.allows(version) for each in constraints) for version in candidates)


def normalized(constraint: Constraint) -> str:
    """Return the one spelling that the provider lock accepts: each term once and in full, lowest first."""
    ranks = {}
    for term in map(as_for_providers, constraint.terms):
        is_short = term.operator == "~>" and term.written == 2
        number = ".".join(map(str, term.numbers[: 2 if is_short else 3])) + (f"-{term.pre}" if term.pre else "")
        text = number if term.operator == "=" else f"{term.operator} {number}"
        ranks[text] = term.numbers, not term.pre, term.pre, _OPERATORS_IN_ORDER.index(term.operator), is_short
    return ", ".join(sorted(ranks, key=ranks.__getitem__))
