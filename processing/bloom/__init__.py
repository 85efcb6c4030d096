"""Algal blooms."""
