"""Recording runs into a ledger. Private."""
