"""Commands, one module per topic. Each imports what is slow inside its functions."""
