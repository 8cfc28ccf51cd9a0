"""Kernels are compiled once, and later processes load them."""

import subprocess
import sys

import pytest

from labelquorum.answers.objects.compiled import LEAN_LOADING

SCRIPT = """
import sys
import numpy as np
from labelquorum.answers.objects.compiled import kernel

@kernel
def zeros(count):
    return np.zeros(count)

@kernel
def total(values):
    return values.sum()

assert zeros(3).tolist() == [0, 0, 0]
print(len(zeros.stats.cache_hits), "numba.np.arraymath" in sys.modules)
assert total(np.ones(3, sys.argv[1])) == 3
"""


@pytest.mark.skipif(not LEAN_LOADING, reason="this release of Numba keeps its own loader")
def test_a_cached_kernel_loads_without_the_compiler_and_a_new_one_still_compiles(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    printed = [subprocess.check_output([sys.executable, script, dtype], text=True) for dtype in ("int64", "float64")]
    assert [line.split() for line in printed] == [["0", "True"], ["1", "False"]]
