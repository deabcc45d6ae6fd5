"""Stand-ins for the services that log a person on to a simulated system."""
