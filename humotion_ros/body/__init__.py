"""The body model, its kinematics and the fit to measured points."""
