"""What produces the shipped weights. Not installed; see docs/model-card.md."""
