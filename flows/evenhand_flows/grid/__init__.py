"""The parts of a sweep that need no cluster: plan the cells, run one, and tabulate them."""
