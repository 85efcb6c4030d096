"""The synthetic sample region."""
