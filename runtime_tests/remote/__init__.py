"""Workers on the sandbox's own loopback."""
