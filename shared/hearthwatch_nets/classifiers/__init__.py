"""Classifiers, put together from the parts that a recipe names."""
