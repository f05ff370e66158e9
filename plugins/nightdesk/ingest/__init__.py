"""The steps of a night: discover, then analyze and publish for each batch, then reconcile."""
