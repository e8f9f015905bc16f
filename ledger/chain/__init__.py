"""Records, keys, Merkle tree, checkpoints, storage and verification: the trusted core. Private."""
