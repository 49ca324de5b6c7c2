"""Learns a repository's labels and owners from its past issues. It knows nothing of GitHub or the store.

Only `training` and what it imports need SciPy and scikit-learn, which are slow to load. Import it where it is used.
"""
