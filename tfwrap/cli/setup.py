import os
import shlex
from typing import Annotated

import typer

from tfwrap.binaries.shims import precompile, write_shims
from tfwrap.cli.common import home_of, new_session, say


def command(
    directory: Annotated[str | None, typer.Option("--dir", metavar="DIR", help="Default: $TFWRAP_HOME/bin.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a terraform or tofu there that is not ours.")] = False,
) -> None:
    """Run it again after tfwrap or its Python moves."""
    world = new_session().world
    folder = os.path.abspath(directory or os.path.join(home_of(world), "bin"))
    paths = write_shims(folder, force=force)
    precompile()
    for path in paths:
        say(f"wrote {path}")
    if os.name == "nt":
        say(f"Put {folder} first in your Path.")
        return
    print("\nPut them first on your PATH, in your shell's start-up file:\n")
    say(f'  export PATH={shlex.quote(folder)}:"$PATH"')
    print("\nFor completion in bash, or in zsh after `autoload -U bashcompinit && bashcompinit`:\n")
    for path in paths:
        say(f"  complete -C {shlex.quote(shlex.quote(path))} {os.path.basename(path)}")
