"""A data set from any source, laid out anew for a trainer."""
