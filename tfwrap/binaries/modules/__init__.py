"""Fetching, placing and recording remote modules. The real binary does every download."""
