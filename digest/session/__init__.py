"""What the terminal and the web page share: a `Workspace` for one vault, and any number of `Chat`s over it."""
