"""Roadside air."""
