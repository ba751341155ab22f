"""`tfwrap bisect`: the first version on which a command fails, or whose plan differs."""
