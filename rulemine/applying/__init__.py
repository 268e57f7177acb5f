"""Applying rules to a stream of rows: reading what they need, and deciding each row."""
