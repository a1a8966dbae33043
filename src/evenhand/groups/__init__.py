"""Rates by group, the gaps between groups, and what a mitigation does to them."""
