"""Learning from a repository's history: reading it, storing the model, and doing so regularly."""
