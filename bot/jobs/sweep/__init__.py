"""A backlog, triaged and run by one command. It sets no service going unless it is told to apply."""
