"""The lazy Keras loader."""
