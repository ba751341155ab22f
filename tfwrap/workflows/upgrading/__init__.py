"""The steps of an upgrade. workflows/upgrade.py joins them."""
