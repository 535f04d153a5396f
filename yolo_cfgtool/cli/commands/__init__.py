"""One module per command: its flags, and the call."""
