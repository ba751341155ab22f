"""The parts of scripts/compare-releases."""
