"""Report, config and what is known to Plan. No I/O."""
