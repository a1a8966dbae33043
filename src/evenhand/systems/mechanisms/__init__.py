"""Each kind of system, fitted: its chances, its draws, and what can be said about it."""
