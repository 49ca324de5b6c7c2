"""One file a rule. Each has `apply(case, draft)`, and is listed in `bot.triage.decide.RULES`."""
