"""Trains and measures the aligner."""
