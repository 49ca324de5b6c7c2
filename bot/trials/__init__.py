"""Runs one script on one build, and says what happened. It knows nothing of what a report claims."""
