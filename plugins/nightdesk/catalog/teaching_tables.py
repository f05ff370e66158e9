"""The tables of what an office teaches: its categories, its heads and its audits."""
