"""What every command knows of a project: its roots, the release that each runs, and what the rules find there."""
