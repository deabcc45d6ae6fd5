"""From a tool call to its reply: choosing the action, reviews, jobs and pages."""
