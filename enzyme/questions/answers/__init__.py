"""A Reading becomes Evidence: one module for each kind of want."""
