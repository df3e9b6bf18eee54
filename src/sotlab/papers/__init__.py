"""task=paper: everything that a paper's tables and figures need, in one command."""
