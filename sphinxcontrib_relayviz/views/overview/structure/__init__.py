"""The stages that find blocks by how they are wired or named, whatever they compute."""
