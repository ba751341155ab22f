"""Runs two variants of a root in private copies, and compares them. It knows no session, pin or rule."""
