"""Fitting settings to a survey series or an experiment."""
