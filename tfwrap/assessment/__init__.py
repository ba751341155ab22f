"""The one judgement of a move, and the search for the newest versions that pass it."""
