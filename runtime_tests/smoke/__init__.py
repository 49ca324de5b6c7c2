"""The control: when these fail, the environment is at fault and nothing else can be judged."""
