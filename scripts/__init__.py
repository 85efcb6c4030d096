"""Maintenance scripts, run through dev.py."""
