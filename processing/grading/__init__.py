"""Water quality grading."""
