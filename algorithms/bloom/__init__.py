"""Algal-bloom warning."""
