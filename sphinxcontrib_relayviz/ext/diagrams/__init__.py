"""The ``relay-graph`` directive, from reading a page to writing its pictures."""
