"""A writer that cannot read its assignment says why."""

from focuscrawl.node.shards.writers import ShardProcess


class Unreadable:
    def __reduce__(self):
        return __import__, ("only_in_the_parent",)


def test_the_cause_reaches_the_supervisor():
    writer = ShardProcess(0)
    writer.start()
    try:
        writer.send(Unreadable())
        assert "only_in_the_parent" in writer.pipe.recv()
    finally:
        assert writer.close(patience=30) == 1
