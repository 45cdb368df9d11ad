"""Learned motion: manifolds, regression, activities and gestures."""
