"""The types that every layer shares: people, subjects, measures, graphs, metrics and errors."""
