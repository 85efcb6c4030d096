"""Satellite imagery."""
