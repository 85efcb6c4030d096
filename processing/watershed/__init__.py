"""Watersheds."""
