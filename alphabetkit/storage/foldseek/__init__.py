"""Reading the databases that Foldseek writes."""
