from threadpoolctl import threadpool_info, threadpool_limits

from envirogauge.algorithms.threads import in_threads, one_blas_thread


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_jobs_put_the_blas_setting_back():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert list(in_threads(blas_threads, range(2))) == [{1}, {1}]
        assert blas_threads() == before
