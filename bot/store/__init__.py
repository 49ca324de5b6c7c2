"""Tables, migrations and queries. All SQL here runs on SQLite and on PostgreSQL."""
