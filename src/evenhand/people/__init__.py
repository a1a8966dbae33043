"""From a table to `People`: outcomes, groups, weights and the holdout."""
