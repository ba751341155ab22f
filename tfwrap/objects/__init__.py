"""What Terraform names and tracks: addresses, instances, moves, providers and their lock."""
