"""From a job to its hits. ``pipeline`` has the stages in order."""
