"""The four kinds of component, and how they are registered and found."""
