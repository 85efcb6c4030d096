"""Sample data and importing tables."""
