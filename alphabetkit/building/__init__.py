"""Building a database as a stream of shards, here or on a cluster."""
