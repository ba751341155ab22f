"""`tfwrap lower-bounds`: trying a module on the oldest versions that it allows."""
