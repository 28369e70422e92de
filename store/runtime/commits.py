"""What the command needs to know when Ctrl-C comes. It imports nothing, to load at once."""

# The names of the stores in which this process has begun to commit a change.
begun: set[str] = set()
