"""Runs untrusted models apart from the gate: processes, accounts, environments and trust."""
