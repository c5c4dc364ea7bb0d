"""A benchmark as figures, and as one page of HTML."""
