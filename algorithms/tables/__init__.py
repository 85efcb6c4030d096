"""Reading and cleaning monitoring tables."""
