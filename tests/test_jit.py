import subprocess
import sys

SCRIPT = """
import sys, numpy
from evsel.expressions.kernels import owners
print(owners(numpy.array([0, 2, 2, 3])), "numba.np.arraymath" in sys.modules, len(owners.stats.cache_hits))
"""


def test_a_cached_kernel_runs_without_the_compiler():
    for _ in range(2):
        run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert run.stdout == "[0 0 2] False 1\n"
