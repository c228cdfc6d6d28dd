import os
import subprocess
import sys

from everyway.core.compiled.instructions import HAS_AVX512

SCRIPT = """
from everyway import Roulette, Snake, solve
from everyway.core.compiled.instructions import HAS_AVX2
from everyway.core.tree import ROOT
count = sum(batch.counts.get("solutions", 0) for batch in Roulette(16).search("count").batches(ROOT))
print(HAS_AVX2, count, len(solve(Snake.parse("king-39"))), len(solve(Snake("?" * 16, "2x3x3"))))
"""


def test_a_processor_without_vector_instructions_and_with_nowhere_to_cache_gives_the_same():
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": "/dev/null/cache"}
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", **nowhere}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False 2755968 192 33760\n", "")


def test_a_count_with_narrower_vectors_than_this_processors_gives_the_same(python, tmp_path):
    narrower = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2", "NUMBA_CACHE_DIR": str(tmp_path)}
    python(
        SCRIPT.partition("print")[0] + "assert count == 2755968",
        env=narrower if HAS_AVX512 else None,
    )


def test_without_compiling_the_import_works_and_a_search_says_why_not(python):
    python(
        "import everyway, pytest\n"
        "with pytest.raises(everyway.InputError, match='NUMBA_DISABLE_JIT'):\n"
        "    everyway.solve(everyway.Roulette(8))\n",
        env={"NUMBA_DISABLE_JIT": "1"},
    )


def test_a_full_disk_under_the_cache_costs_only_time(python, tmp_path):
    python(
        "import resource\n"
        "from everyway.puzzles.roulette.moves import half_games\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "assert len(half_games(8, [1, 3], False).empty) == 2\n",
        env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
    )
