"""Made-up pages on a few subjects that share no word."""

import random

from support.web import page

WORDS = {
    "sky": "comet telescope orbit galaxy nebula planet eclipse meteor observatory asteroid",
    "bread": "dough yeast flour oven crust knead loaf sourdough bakery rye",
    "rail": "locomotive railway gauge sleeper carriage signal platform timetable freight tunnel",
    "office": "subscriber invoice postage renewal discount voucher courier refund receipt mailbox",
    "film": "actor cinema premiere director screenplay studio trailer sequel audience producer",
}
SKY, BREAD = "comet,telescope,orbit", "dough,yeast,flour"


def prose(subject, number=0):
    words = WORDS[subject].split() * 6
    random.Random(f"{subject}{number}").shuffle(words)
    lines = (" and the ".join(words[at : at + 5]) for at in range(0, len(words), 5))
    return " ".join(f"This is about the {line}." for line in lines)


def article(subject, number=0, links=()):
    return page(prose(subject, number), links, f"{subject} {number}")


def home(links):
    """It has text of its own, or its anchors would be all that it is about."""
    return article("office", links=links)


def paths(subject, count):
    return {f"/{subject}/{number}" for number in range(count)}


def magazine(**counts):
    """A home page that leads to a tree of articles for each subject."""
    routes = {"/": home([(f"/{name}/0", WORDS[name].split()[0]) for name in counts])}
    for name, count in counts.items():
        words = WORDS[name].split()
        for number in range(count):
            children = range(3 * number + 1, min(3 * number + 4, count))
            links = [(f"/{name}/{child}", words[child % len(words)]) for child in children]
            routes[f"/{name}/{number}"] = article(name, number, links)
    return routes
