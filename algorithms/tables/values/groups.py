"""Numbering the rows that share their keys."""

import numpy as np
import pandas as pd


def groups_of(*keys: np.ndarray) -> np.ndarray:
    """One number for each distinct combination of the keys, counted from 0 as they first appear."""
    groups, count = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        if count > 2**31:  # the next product could overflow
            groups, count = pd.factorize(groups)[0], len(groups)
        is_coded = key.dtype in (bool, np.int8, np.int16)  # as categories are, with -1 for blank
        codes = key if is_coded else pd.factorize(key, use_na_sentinel=False)[0]
        size = int(codes.max(initial=0)) - int(codes.min(initial=0)) + 1
        groups *= size
        groups += codes
        count *= size
    return np.asarray(pd.factorize(groups)[0])


def first_rows(groups: np.ndarray) -> np.ndarray:
    """The first row of each group that `groups_of` made."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
