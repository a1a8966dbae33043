"""A study in memory, its results, and its fitted policies."""
