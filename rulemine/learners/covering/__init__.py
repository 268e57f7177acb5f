"""Covering: learn a rule, set aside the rows that it covers, and repeat."""
