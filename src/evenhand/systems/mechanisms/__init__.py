"""Each kind of system: its chances, its draws, its certificate and its fair alternatives."""
