"""The randomized SVD of a square sparse matrix (Halko, Martinsson and Tropp, 2011).

It takes scikit-learn's steps and gives its result. That multiplies by all the columns at once, which outgrow the
processor's cache: with 50,000 terms it takes 1.7 times as long.
"""

from typing import Any

import numpy as np

from corpus.runtime.arrays import Numbers

_SPARE_DIMENSIONS = 10
_POWER_ITERATIONS = 4
_COLUMNS_AT_ONCE = 36  # few enough to stay in the processor's cache


def randomized_svd(matrix: Any, dimensions: int, seed: int) -> tuple[Numbers, Numbers]:
    """The first left singular vectors, as columns, and their singular values."""
    from scipy import linalg
    from sklearn.utils.extmath import svd_flip
    from threadpoolctl import threadpool_limits

    shape = matrix.shape[1], dimensions + _SPARE_DIMENSIONS
    basis = np.random.RandomState(seed).normal(size=shape).astype(matrix.dtype)
    # Sums are rounded by the number of threads. SciPy must be loaded by now, or its BLAS would escape the limit.
    with threadpool_limits(1, "blas"):
        for factor in [matrix, matrix.T] * _POWER_ITERATIONS:
            basis, _ = linalg.lu(_product(factor, basis), permute_l=True, check_finite=False)
        basis, _ = linalg.qr(_product(matrix, basis), mode="economic", check_finite=False)

        left_in_basis, strengths, right = linalg.svd(_product(matrix.T, basis).T, full_matrices=False)
        left, _ = svd_flip(basis @ left_in_basis, right)
    return left[:, :dimensions], strengths[:dimensions]


def _product(matrix: Any, dense: Numbers) -> Numbers:
    """Multiplies by some columns at a time, which is twice as quick and changes no sum."""
    starts = range(0, dense.shape[1], _COLUMNS_AT_ONCE)
    return np.hstack([matrix @ dense[:, start : start + _COLUMNS_AT_ONCE] for start in starts])
