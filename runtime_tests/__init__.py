"""The tensor runtime's test suite. It runs inside the sandbox, on Python 3.8 and later."""
