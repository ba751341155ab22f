"""What a project asks for: its pin, and the constraints that narrow it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_constraint
from tfwrap.base.world import World
from tfwrap.facts.history import name_for
from tfwrap.facts.pins import Pin
from tfwrap.facts.version_spec import ANY, VersionSpec
from tfwrap.language.folder import Requirement
from tfwrap.selection.objections import OutsideConstraint, OutsidePin

BY_VARIABLE = "variable-"  # starts the key of a request that a variable made


class Limit(NamedTuple):
    """A `required_version`, or Terragrunt's constraint."""

    name: str
    text: str
    place: str
    allows: Callable[[Version], bool]
    # OpenTofu from 1.12 ignores a constraint in a .tf file, but one that it can meet was meant for it.
    meets: Callable[[Version], bool]
    exact: Version | None
    mentioned: tuple[Version, ...]
    in_root: bool  # rather than in a module that the root calls

    def __str__(self) -> str:
        return f"{self.name} {self.text} ({self.place})"


def limit_of_requirement(world: World, requirement: Requirement, *, in_root: bool) -> Limit:
    constraint = requirement.constraint
    return Limit(
        name="required_version",
        text=constraint.text,
        place=requirement.place.shown(world),
        allows=requirement.allows,
        meets=constraint.allows,
        exact=constraint.exact,
        mentioned=tuple(constraint.mentioned),
        in_root=in_root,
    )


def limit_of_terragrunt(written: Pin) -> Limit:
    spec = written.spec
    constraint = parse_constraint(spec.text)

    def allows(version: Version) -> bool:
        return spec.allows(version) or spec.allows(version._replace(pre=""))

    return Limit(
        name="terraform_version_constraint",
        text=spec.text,
        place=written.source,
        allows=allows,
        meets=allows,
        exact=spec.exact,
        mentioned=tuple(constraint.mentioned) if constraint else (),
        in_root=True,
    )


class Request(NamedTuple):
    tool: Tool
    pin: Pin | None
    limits: tuple[Limit, ...] = ()
    default: Pin | None = None  # the user's, which counts only where there is no pin
    has_configuration: bool = True

    @property
    def spec(self) -> VersionSpec:
        return self.pin.spec if self.pin else ANY

    def objection_to(self, version: Version) -> OutsidePin | OutsideConstraint | None:
        # With no pin, a prerelease that the user chose or installed is as good as any other.
        if self.pin and not self.pin.spec.allows(version):
            return OutsidePin(str(self.pin))
        for limit in self.limits:
            if not limit.allows(version):
                return OutsideConstraint(str(limit))
        return None

    def allows(self, version: Version) -> bool:
        return self.objection_to(version) is None

    def allows_any(self, versions: Iterable[Version]) -> bool:
        return any(self.spec.allows(version) and self.allows(version) for version in versions)

    @property
    def key(self) -> str:
        """Names the request, so that each branch of a repository, and each one-off variable, keeps its own choice."""
        asked = self.pin or self.default
        parts = [asked.spec.text if asked else "", str(self.has_configuration)]
        # The constraints of other modules come and go with `init`. Only the oldest release depends on them.
        parts += [limit.text for limit in self.limits if limit.in_root or self.spec.oldest]
        key = name_for("\n".join(parts))
        if asked and not asked.path:
            return BY_VARIABLE + key
        return key
