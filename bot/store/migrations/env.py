"""Alembic runs this file. `Database.migrate` hands it a connection inside a locked transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()
