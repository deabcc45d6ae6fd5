"""What a system remembers between requests."""
