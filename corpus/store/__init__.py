"""The database: schema, connections, bulk writes and read-only SQL. Only this package knows the dialect."""
