"""Systems of decisions: exact chances under composition, and the rules that stay fair."""
