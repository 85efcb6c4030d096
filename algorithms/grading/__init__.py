"""Grading water by GB 3838 and by projection pursuit."""
