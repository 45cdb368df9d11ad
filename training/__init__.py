"""What produces the shipped weights. Not installed; see docs/training.md."""
