"""Create-and-delete loops whose heap stays flat."""
