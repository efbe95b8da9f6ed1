"""A library whose operators load at their first call."""
