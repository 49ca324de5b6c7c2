"""Runs as any Python in a sandbox starts. In one that a script started, it has a crash recorded too."""

import os

if "REPROBOT_RECORD" in os.environ:
    from importlib import import_module

    import_module("reprobot_guest.native").capture_crashes_in_child()
