"""What needs no training: postures, basic activities and falls."""
