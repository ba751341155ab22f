"""Running a project on two releases, in private copies, and comparing what they do."""
