"""Single-file HTML reports and their charts."""
