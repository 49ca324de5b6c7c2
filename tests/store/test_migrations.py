import importlib
import pkgutil

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import bot.store
from bot.store.columns import Table


def test_the_migrations_make_the_tables_that_the_code_describes(session):
    for module in pkgutil.walk_packages(bot.store.__path__, "bot.store."):
        if "migrations" not in module.name:
            importlib.import_module(module.name)
    # The search indexes differ between the databases, so only the migrations know them.
    options = {"include_name": lambda name, *_: not (name or "").startswith("search_"), "compare_type": True}
    assert (
        compare_metadata(MigrationContext.configure(session.connection(), opts=options), Table.metadata) == []
    )
