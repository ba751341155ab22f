"""One file or folder for each command's own work. Each returns values, and prints nothing."""
