"""What the project asks for, and where it says so."""
