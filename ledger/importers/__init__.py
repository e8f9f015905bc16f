"""One module per outside format, and the import and check built on them. Private."""
