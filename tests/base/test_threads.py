"""BLAS is held to one thread in each of ours, whichever thread asked first, and then let go."""

import json

from support import python

COUNTS = """
    import json
    from concurrent.futures import ThreadPoolExecutor
    import scipy.linalg
    from threadpoolctl import threadpool_info
    from nnhyptest._base.threads import on_threads, single_threaded

    def counts(_=None):
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before, ours = counts(), on_threads(counts, [1], 1)[0]
    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(single_threaded()(counts)).result()
    print(json.dumps([before, ours, theirs, counts()]))
"""


def test_on_our_threads_and_on_a_user_s():
    two = {f"{library}_NUM_THREADS": "2" for library in ("OMP", "OPENBLAS", "MKL")}
    before, ours, theirs, after = json.loads(python(COUNTS, **two))
    assert set(ours) == set(theirs) == {1}
    assert after == before
