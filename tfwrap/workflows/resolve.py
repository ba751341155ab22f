"""Choosing one release. docs/versions.md gives the steps."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.errors import TfwrapError, Unreachable
from tfwrap.base.settings import is_local
from tfwrap.base.text import series
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.store import Binary
from tfwrap.facts.history import LastRun, last_run, remember
from tfwrap.facts.version_spec import ANY, VersionSpec
from tfwrap.language.folder import Requirement
from tfwrap.workflows.project import Project

if TYPE_CHECKING:
    from tfwrap.rules.rule import Finding

Objection = Callable[[Version], str | None]


class Choice(NamedTuple):
    version: Version
    source: str  # what decided it
    reasons: list[str]  # every step, for `which`
    notice: str = ""  # what was passed over, when the user would want to know
    binary: Binary | None = None  # when the choice was of a binary and not just of a release
    basis: str | None = ""  # to remember it with; None for a choice that holds for this command only


def choose(project: Project, *, online: bool = True, guess: bool = False, afresh: bool = False) -> Choice:
    """Without `online`, the release list is not fetched; with `guess`, the last one known stands in for it.

    `afresh` disregards the lock and what last ran here.
    """
    return _Resolver(project, online, guess).choose(afresh)


def keep(project: Project, choice: Choice) -> None:
    if choice.basis is not None:
        remember(project.world, project.tool, LastRun(choice.version, choice.basis, project.directory))


def basis_of(project: Project) -> str:
    """What a floating choice follows: `tfwrap use` takes effect at once, and so does a new lower bound."""
    if project.pin is None:
        return f"default {project.default.spec.text}" if project.default else ""
    if project.pin.spec.oldest:
        return " ".join([project.pin.spec.text, *(each.constraint.text for each in project.config.requirements)])
    return ""


def older_than_state(project: Project) -> Objection:
    from tfwrap.facts.state import local_state_path, state_writer

    writer = state_writer(local_state_path(project.config, project.invocation, project.world), project.world)
    return lambda version: (
        f"is older than the state's writer, {writer}" if writer and version.core < writer.core else None
    )


def awaits_patch(candidates: list[Version]) -> Objection:
    patched = {version.line for version in candidates if version.patch}
    return lambda v: "is still waiting for its first patch" if not v.pre and v.line not in patched else None


class _Resolver:
    def __init__(self, project: Project, online: bool, guess: bool) -> None:
        self.project = project
        self.online = online
        self.guess = guess
        self.pin = project.pin
        self.spec = self.pin.spec if self.pin else ANY
        self.requirements: list[Requirement] = []
        self.reasons = [f"the pin is {self.pin}" if self.pin else "there is no pin"]
        self.notices: list[str] = []
        self.unlisted = ""  # why only the releases on this machine were considered

    def choose(self, afresh: bool) -> Choice:
        if self.pin and self.pin.fallbacks:
            self.spec = self._first_obtainable([self.spec, *self.pin.fallbacks])
        if self.pin and self.spec.exact:
            choice = self._choice(self.spec.exact, self.pin.source, "an exact pin is always honoured")
            return choice if self.pin.path else choice._replace(basis=None)
        if self.pin and self.spec.system:
            if (binary := self.project.machine.first_on_path()) is None:
                raise TfwrapError(f"{self.pin} asks for the {self.project.tool.command} on PATH, and there is none")
            return self._choice(binary.version, self.pin.source, f"that is {binary.path}")._replace(binary=binary)
        if (plan := self.project.plan) and plan.version:
            source = self.project.world.shown(plan.path)
            return self._choice(plan.version, source, "it wrote the saved plan")._replace(basis=None)
        self.requirements = self.project.config.requirements
        if left := self.project.session.loader.left_by_init(self.project.config):
            self.requirements = self.requirements + left
            if not self._any_allowed(self._conceivable()):
                self.requirements = self.project.config.requirements
        self.reasons += [f"required_version is {self._shown(each)}" for each in self.requirements]
        choice = self._required() or (self._newest(None) if afresh else self._locked() or self._floating())
        return choice._replace(basis=basis_of(self.project))

    def _choice(self, version: Version, source: str, reason: str) -> Choice:
        notice = f"using {self.project.tool.title} {version}: {'; '.join(self.notices)}" if self.notices else ""
        return Choice(version, source, [*self.reasons, f"{version}: {reason}"], notice)

    def _pass_over(self, what: str, objection: str, *, tell: bool = True) -> None:
        self.reasons.append(f"{what} {objection}")
        if tell:
            self.notices.append(f"{what} {objection}")

    def _place(self, requirement: Requirement) -> str:
        return requirement.place.shown(self.project.world)

    def _shown(self, requirement: Requirement) -> str:
        return f"{requirement.constraint.text} ({self._place(requirement)})"

    def _disallowed(self, version: Version) -> str | None:
        # With no pin, a prerelease that the user chose or installed is as good as any other.
        if self.pin and not self.spec.allows(version):
            return f"is outside the pin {self.pin}"
        unmet = next((each for each in self.requirements if not each.allows(version)), None)
        return unmet and f"is outside required_version {self._shown(unmet)}"

    def _broken(self, version: Version) -> str | None:
        return None if self.project.settings.checks == "off" else self._trips(self.project.engine.breaks, version)

    def _doubted(self, version: Version) -> str | None:
        return None if self.project.settings.checks == "off" else self._trips(self.project.engine.doubts, version)

    def _gone(self, version: Version) -> str | None:
        """A server that is merely out of reach is no reason to change release."""
        project = self.project
        if not self.online or project.machine.find(version):
            return None
        with suppress(Unreachable):
            if self._offline or version not in project.listed():
                return "is no longer on this machine, and cannot be downloaded"
        return None

    @property
    def _offline(self) -> bool:
        return self.project.settings.offline and not is_local(self.project.settings.mirror)

    def _trips(self, find: "Callable[[Version], list[Finding]]", version: Version) -> str | None:
        named: dict[str, str] = {}
        for finding in find(version):
            named.setdefault(finding.rule.id, finding.cited(self.project.world))
        return f"trips {series(list(named.values()))}" if named else None

    def _required(self) -> Choice | None:
        for requirement in self.requirements:
            exact = requirement.constraint.exact
            # One that OpenTofu may ignore can name a release of Terraform.
            ours = not requirement.binds_before or exact in self.project.catalogue.releases(self.project.tool)
            if exact and ours and not self._disallowed(exact):
                return self._choice(exact, self._place(requirement), "required_version allows no other")
        return None

    def _locked(self) -> Choice | None:
        if lock := self.project.lock:
            source = self.project.world.shown(lock.path)
            if not (objection := self._disallowed(lock.version)):
                return self._choice(lock.version, source, f"it is locked in {source}")
            self._pass_over(f"{lock.version} in {source}", f"{objection}, so run `tfwrap lock`")
        return None

    def _floating(self) -> Choice:
        project = self.project
        last = last_run(project.world, project.tool, project.directory)
        floor = None
        if last and basis_of(project) in ("", last.basis):
            objection = self._disallowed(last.version) or (None if self.spec.oldest else self._broken(last.version))
            if objection := objection or self._gone(last.version):
                self._pass_over(f"{last.version}, which last ran here,", objection)
            elif project.invocation and project.invocation.subcommand == "init" and project.invocation.replaces_modules:
                floor = last.version
                self.reasons.append(f"{floor} last ran here, and `init -upgrade` looks for a newer one")
            else:
                return self._choice(last.version, "last run", "this directory last ran on it")
        return (None if self.pin else self._accustomed(floor)) or self._newest(floor)

    def _accustomed(self, floor: Version | None) -> Choice | None:
        """The user's default, else the binary on PATH: adopting tfwrap upgrades nobody."""

        def objection(version: Version) -> str | None:
            older = f"is older than {floor}" if floor and version.core < floor.core else None
            return self._disallowed(version) or older or self._broken(version)

        if (default := self.project.default) and not default.spec.system:
            if (exact := default.spec.exact) is None:
                if any(default.spec.allows(v) and not objection(v) for v in self._candidates()):
                    self.pin, self.spec = default, default.spec
                    self.reasons.append(f"your default is {default}")
                    return None
            elif not (found := objection(exact)):
                return self._choice(exact, default.source, "it is your default")
            else:
                self._pass_over(f"your default, {default},", found)
        if binary := self.project.machine.first_on_path():
            if not (found := objection(binary.version)):
                return self._choice(binary.version, "PATH", f"it is {binary.path}")._replace(binary=binary)
            self._pass_over(f"{binary.version} on PATH", found)
        return None

    def _newest(self, floor: Version | None) -> Choice:
        if self.spec.oldest and not self.requirements and self.spec.text.lower() == "min-required":
            raise TfwrapError(f"the pin is {self.pin}, but the configuration has no required_version")
        candidates = self._candidates()
        allowed = [version for version in candidates if self.spec.allows(version) and not self._disallowed(version)]
        if not allowed:
            return self._nothing_allowed()
        # OpenTofu from 1.12 would ignore a constraint in a .tf file, but one that it can meet was meant for it.
        allowed = [v for v in allowed if all(each.constraint.allows(v) for each in self.requirements)] or allowed
        if self.unlisted:
            self._pass_over("only the releases on this machine were considered,", f"as {self.unlisted}")
        source = self.pin.source if self.pin else self._place(self.requirements[0]) if self.requirements else "newest"
        if self.spec.oldest:
            return self._choice(allowed[-1], source, "it is the oldest release allowed")
        if floor and any(version.core >= floor.core for version in allowed):
            allowed = [version for version in allowed if version.core >= floor.core]
        # In order of weight. One that would leave nothing gives way.
        wanted = [older_than_state(self.project), self._broken, self._doubted, awaits_patch(candidates)]
        kept: list[Objection] = []
        best = allowed[0]
        for condition in wanted:
            if meeting := next((v for v in allowed if not any(test(v) for test in (*kept, condition))), None):
                kept, best = [*kept, condition], meeting
        skipped = [(v, [found for test in kept if (found := test(v))]) for v in allowed[: allowed.index(best)]]
        for index, (version, objections) in enumerate(skipped):
            self._pass_over(str(version), series(objections), tell=index < 2)
        if len(skipped) > 2:
            self.notices.append(f"`tfwrap which` shows {len(skipped) - 2} more")
        left = [found for test in wanted if (found := test(best))]
        reason = (
            f"nothing better is allowed, though it {series(left)}" if left else "it is the newest clean release allowed"
        )
        return self._choice(best, source, reason)

    def _candidates(self) -> list[Version]:
        project = self.project
        found = set(project.machine.binaries())
        if self._offline:
            self.unlisted = "tfwrap is offline"
        elif not project.settings.auto_install:
            self.unlisted = "automatic installs are off"
        elif self.online:
            try:
                found |= project.listed()
            except Unreachable as error:
                self.unlisted = f"the release list is out of reach ({error})"
        if self.guess and not (self.unlisted and self._any_allowed(found)):
            self.unlisted = ""
            found |= project.last_listed()
            if not self._any_allowed(found):
                found |= self._conceivable()
        return newest_first(found)

    def _any_allowed(self, versions: set[Version]) -> bool:
        return any(self.spec.allows(version) and not self._disallowed(version) for version in versions)

    def _conceivable(self) -> set[Version]:
        """Releases that exist, or that the constraints suggest will."""
        bounds = {version for each in self.requirements for version in each.constraint.mentioned}
        above = {version._replace(patch=version.patch + 1) for version in bounds}
        return {*self.project.catalogue.releases(self.project.tool), *bounds, *above}

    def _nothing_allowed(self) -> Choice:
        from tfwrap.rules.engine import REQUIRED_VERSION

        invocation = self.project.invocation
        at_odds = not self._any_allowed(self._conceivable())
        enforced = invocation is None or invocation.operation in REQUIRED_VERSION.commands
        if at_odds and self.requirements and (self.guess or not enforced):
            self.reasons.append("no release satisfies all of that, so required_version is set aside")
            self.requirements = []
            return self._floating()
        wanted = [f"the pin {self.pin}"] if self.pin else []
        wanted += [f"required_version {self._shown(each)}" for each in self.requirements]
        title = self.project.tool.title
        if self.unlisted and not (at_odds and self.requirements):
            needs = f" satisfies {series(wanted)}" if wanted else " was found"
            raise TfwrapError(f"no {title} on this machine{needs}, and {self.unlisted}")
        raise TfwrapError(f"no {title} release satisfies {series(wanted) or 'the request'}; see `tfwrap list --remote`")

    def _first_obtainable(self, wishes: list[VersionSpec]) -> VersionSpec:
        if wishes[0].exact and self.project.machine.find(wishes[0].exact):
            return wishes[0]
        candidates = self._candidates()
        spec = next((spec for spec in wishes if any(map(spec.allows, candidates))), wishes[0])
        if spec is not wishes[0]:
            self._pass_over(wishes[0].text, "is not to be had, and the pin lists this as a fallback")
        return spec
