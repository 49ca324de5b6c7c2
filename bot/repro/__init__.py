"""Runs a report's script on real releases, in a sandbox. `lab.Lab` is the way in."""
