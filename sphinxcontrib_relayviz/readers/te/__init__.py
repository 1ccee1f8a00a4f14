"""Reads TE tensors and schedules."""
