"""Scores a model: reads or makes its predictions, pairs them with labels, and says what the scores mean."""
