"""Compares the diagrams of two builds, from their manifests alone."""
