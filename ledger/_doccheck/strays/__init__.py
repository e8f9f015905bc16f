"""Names, options, variables and files that the docs give and that the project does not have."""
