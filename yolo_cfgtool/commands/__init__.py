"""The commands as functions: they join configs, labels and the search, and print nothing."""
