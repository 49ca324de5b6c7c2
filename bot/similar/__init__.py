"""Which reports read alike. It knows nothing of GitHub or the store."""
