"""One file a claim. Each says whether a trial shows its claim, and what a trial that does not is worth."""
