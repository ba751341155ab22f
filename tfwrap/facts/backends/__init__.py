"""Backend settings, wherever they are written."""
