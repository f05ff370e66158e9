"""The command line, the local stack and the embedded index service."""
