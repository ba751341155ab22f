"""Rewriting the user's own files so that they run on a release."""
