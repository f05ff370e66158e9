"""Alembic's entry point. `Catalog.upgrade` hands it an open connection."""

from alembic import context

from nightdesk.catalog.tables import metadata

context.configure(
    context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True
)
context.run_migrations()
