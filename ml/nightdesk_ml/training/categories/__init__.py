"""Trains and measures the category and search models."""
