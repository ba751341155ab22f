"""What a command line and a project's files say: invocation, pins, lock, saved plan, state."""
