"""What a service works with: one caller's executor, memory and baselines on one system."""
