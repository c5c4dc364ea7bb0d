"""Methods: which channels are scored, with what gaps, in which stages, and how hits are ranked."""
