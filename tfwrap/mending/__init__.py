"""Editing the project's own files so that they suit a new version: by a rule's fix, or from a module's own code."""
