"""Names for the kinds of arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Numbers = NDArray[Any]
Mask = NDArray[np.bool_]  # a mask over the stored tweets is indexed by tweets.id

PACKED = np.dtype("<i4")  # how a list of tweets' ids is stored as bytes
