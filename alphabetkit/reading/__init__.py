"""Files as users have them: structures, letters, tables and text."""
