"""Suites, model endpoints, and running one on the other. Private."""
