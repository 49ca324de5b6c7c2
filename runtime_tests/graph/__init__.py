"""Op attributes, graph import and sessions."""
