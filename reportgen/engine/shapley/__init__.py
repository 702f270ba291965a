"""Interventional Shapley values, in units of risk, for each original column."""
