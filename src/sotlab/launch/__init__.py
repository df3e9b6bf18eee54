"""Where a job runs: devices, ranks, processes and clusters."""
