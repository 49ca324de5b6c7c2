"""What a report says goes wrong, read once from its text. Triage and the runner both use it."""
