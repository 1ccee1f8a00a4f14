"""The words on the card of a block."""
