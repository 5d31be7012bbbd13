"""Which files of a vault count, and what each one says."""
