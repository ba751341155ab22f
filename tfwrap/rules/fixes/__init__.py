"""Fixes: the edits that take a finding away. A simple one is data in its rule."""
