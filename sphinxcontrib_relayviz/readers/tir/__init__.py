"""Reads TIR functions and schedules."""
