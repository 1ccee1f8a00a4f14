"""``:relay-node:``, the link from prose to a card."""
