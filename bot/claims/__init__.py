"""The judge: from a report and the Records of its trials to a verdict. It does no I/O, and runs nothing."""
