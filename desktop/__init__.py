"""What the plugin's menu does."""
