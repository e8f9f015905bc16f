"""The rules of outside harnesses other than Inspect, one module for each. Private."""
