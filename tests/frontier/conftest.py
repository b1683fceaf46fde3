from contextlib import closing

import pytest

from support.frontiers import BACK_ENDS


@pytest.fixture(params=BACK_ENDS)
def rig(request):
    """Each back end in turn, with no delay and no robots.txt until a test asks for them."""
    with closing(BACK_ENDS[request.param]()) as harness:
        yield harness
