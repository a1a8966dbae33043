"""The plugin system: the six contracts, the hooks that register them, and the registry."""
