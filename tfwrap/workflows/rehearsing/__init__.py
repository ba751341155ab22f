"""Rehearsals as the commands use them: the settings, the binaries, the policy, and the verdict."""
