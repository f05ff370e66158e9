"""Training and measuring. Nothing on the nightly path imports this package."""
