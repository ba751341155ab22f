"""Findings for one release, one configuration and one command."""
