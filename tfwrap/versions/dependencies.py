"""A root's providers and modules together. A stack has those of its templates."""

from collections.abc import Iterator
from dataclasses import replace

from tfwrap.facts.invocation import Invocation
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.project.session import Root, Session
from tfwrap.versions.modules import read_modules, read_stack_sources
from tfwrap.versions.providers import read_providers
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject


def read_dependencies(
    session: Session, root: Root, plan: Invocation | None = None
) -> list[ProviderSubject | ModuleSubject]:
    """Return the providers, and then the modules, for which another version could be written."""
    if is_stack(session.world, root.directory):
        return list(_of_stack(session, root, root.directory, {root.directory}))
    return [*read_providers(session, root), *filter(_has_version, read_modules(session, root, plan))]


def _has_version(module: ModuleSubject) -> bool:
    return module.source is not None and bool(module.current or module.places)


def _of_stack(session: Session, root: Root, folder: str, seen: set[str]) -> Iterator[ProviderSubject | ModuleSubject]:
    """Yield the sources of a stack's units, and what its own templates hold without a lock."""
    world = session.world
    yield from filter(_has_version, read_stack_sources(world, root, folder))
    for template in sorted(template_folders(world, [folder]) - seen):
        seen.add(template)
        if is_stack(world, template):
            yield from _of_stack(session, root, template, seen)
        elif world.is_folder(template):
            in_template = read_dependencies(session, root._replace(directory=template))
            yield from (replace(each, root=root, template=template) for each in in_template if not each.lock_path)
