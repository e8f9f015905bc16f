"""Whether open weights would have written recorded replies. Only `weights` and `schema` need the
extra."""
