"""For the author of a plugin: starting one, checking it, and finding out whether an alphabet is any good."""
