"""Runs the fixtures of the rules about providers."""


def lock_text(versions, host="registry.terraform.io"):
    """A provider lock with no checksums, from each source to its version."""
    return "".join(f'provider "{host}/{source}" {{\n  version = "{each}"\n}}\n' for source, each in versions.items())
