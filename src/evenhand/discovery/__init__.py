"""Causal discovery: running the methods, and the strength and stability of each edge."""
