"""The long-lived worker: its queues, heartbeats and periodic tasks."""
