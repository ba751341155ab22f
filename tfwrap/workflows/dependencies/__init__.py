"""Providers and modules: which a root uses, how to put one at a version, and the newest version that agrees."""
