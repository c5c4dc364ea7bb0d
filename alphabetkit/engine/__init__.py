"""Smith–Waterman on vectors, and the measures of its alignments."""
