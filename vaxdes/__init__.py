"""Simulate vaccine opinion, and compare interventions against doing nothing."""
