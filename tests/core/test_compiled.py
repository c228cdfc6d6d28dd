import io
import os
import subprocess
import sys
from contextlib import redirect_stdout

import pytest
from processes import LARGE

from everyway.core.compiled.instructions import HAS_AVX512

SCRIPT = """
from everyway import Roulette, Snake, solve
from everyway.core.compiled.instructions import HAS_AVX2
from everyway.core.protocol.tree import ROOT, fingerprint
count = sum(batch.counts.get("solutions", 0) for batch in Roulette(16).search("count").batches(ROOT))
wide = Snake(WIDE, "4x4x5")
print(HAS_AVX2, count, len(solve(Snake.parse("king-39"))), len(solve(Snake("?" * 16, "2x3x3"))), len(solve(wide)))
print(sum(batch.counts.get("signed_share", 0) for batch in Roulette(14, method="signs").search("count").batches(ROOT)))
print(fingerprint(wide.search("all")), wide.tries()(1))
""".replace("WIDE", repr(LARGE["small"][0]["joints"]))


@pytest.fixture(scope="module")
def here():
    """What this processor prints."""
    with redirect_stdout(io.StringIO()) as printed:
        exec(SCRIPT, {})
    assert " 2755968 192 33760 576\n" in printed.getvalue()
    return printed.getvalue().partition(" ")[2]


def test_a_processor_without_vector_instructions_and_with_nowhere_to_cache_gives_the_same(here):
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": "/dev/null/cache"}
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", **nowhere}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"False {here}", "")


@pytest.mark.skipif(not HAS_AVX512, reason="the other tests use AVX2, if this processor has it")
def test_narrower_vectors_than_this_processors_give_the_same(here):
    environment = {**os.environ, "NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"True {here}", "")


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
        "from everyway.puzzles.roulette.search.moves import half_games\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "assert len(half_games(8, [1, 3], False).empty) == 2\n",
        env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
    )


def test_a_save_that_fails_half_way_leaves_no_stale_code(python, tmp_path):
    """Numba writes its index before the code, and would use the old code's file name again."""
    for version, fails in ((1, False), (22, True), (22, False)):
        (tmp_path / "kernels.py").write_text(
            f"from everyway.core.compiled import kernel\n@kernel\ndef version():\n    return {version}\n"
        )
        failure = "numba.core.caching.IndexDataCacheFile._save_data = None\n" if fails else ""
        python(f"import kernels, numba\n{failure}assert kernels.version() == {version}")
    assert list(tmp_path.rglob("*.nbc"))
