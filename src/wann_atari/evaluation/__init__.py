"""The referee, the controls, and any finished run as an agent."""
