"""Individual fairness: the exact check of every pair of people, and the repair."""
