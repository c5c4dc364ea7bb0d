"""Multiple alignment: from the hits among a family's members to columns, and what can be read from those."""
