"""A repository's config and the runtime profiles: schema and loading."""
