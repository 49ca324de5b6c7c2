"""Which reports read alike. It knows nothing of GitHub or the store.

scikit-learn takes a second and 100 MB to load, so it is imported where it is used: a process that only takes
webhooks or shows pages never needs it.
"""
