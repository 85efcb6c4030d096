"""Speed beside peers, and accuracy on real data."""
