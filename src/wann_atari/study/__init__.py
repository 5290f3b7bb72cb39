"""The job plan, and what makes a job safe to stop, repeat and trust."""
