"""What a multirun adds to its runs: reuse of duplicates, arms, and the summary."""
