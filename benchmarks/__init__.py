"""What jobs/benchmark.py measures. Each ratio is of two things that were measured in the same run."""
