"""The frontier's lanes that belong to no topic. No topic's name begins with a space."""

RECRAWL = " recrawl"
ATTACHMENTS = " attachments"
SPECIAL = (RECRAWL, ATTACHMENTS)

# Above any link's score, or a later inlink would move the URL to its topic's lane.
RESERVED = 1e5
