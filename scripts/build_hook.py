"""Puts the rules in the wheel, without their fixtures, and with their TOML already parsed beside them."""

import os
import sys
import tempfile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RulesHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from tfwrap.base import cache
        from tfwrap.base.world import World
        from tfwrap.rules import catalogue

        self.scratch = tempfile.TemporaryDirectory()
        folder = os.path.join(self.root, "rules")
        texts = catalogue.sources(World({"TFWRAP_HOME": self.scratch.name}, self.root), folder)
        parsed = os.path.join(self.scratch.name, catalogue.PARSED)
        with open(parsed, "wb") as file:
            file.write(cache.pack(catalogue.parse(texts)))
        files = {os.path.join(folder, name): name for name in texts} | {parsed: catalogue.PARSED}
        build_data["force_include"] |= {path: f"tfwrap/rules/builtin/{name}" for path, name in files.items()}

    def finalize(self, version, build_data, artifact_path):
        if version != "editable":
            self.scratch.cleanup()
