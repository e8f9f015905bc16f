"""Checks of what a verified ledger says. Private."""
