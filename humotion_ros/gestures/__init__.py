"""Gestures that select a command and set its value (thesis chapter 7)."""
