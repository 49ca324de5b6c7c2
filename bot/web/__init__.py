"""The webhook, the JSON API and the dashboard."""
