"""Walking: the two generative models, their tracker, and gait measures."""
