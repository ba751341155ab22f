"""Finding the newest versions that every root agrees to, of any kind of subject, in few plans."""
