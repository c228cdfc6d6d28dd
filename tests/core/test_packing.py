"""Ordinary Python means the same in a copy as in the module that it was imported from."""

import importlib
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from distributed import Client, LocalCluster

from everyway import InputError
from everyway.cluster import dispatch
from everyway.cluster.preflight import Needs
from everyway.cluster.reaching import Cluster
from everyway.core.own_code import modules
from everyway.core.own_code.packing import copies, pack, unpack
from everyway.runner.needs import needs_to_run

HEAD = "import abc, contextlib, dataclasses, enum, functools, typing, numba, numba.extending, numpy as np\n"
ORDINARY = {
    "cached_property": """
class Table:
    @functools.cached_property
    def size(self): return 7
def answer(): return Table().size
""",
    "singledispatch": """
@functools.singledispatch
def worth(thing): return 0
class Coin:
    @functools.singledispatchmethod
    def add(self, other): return 0
    @add.register
    def _(self, other: int): return other
@worth.register
def _(thing: Coin): return 3
def answer(): return worth(Coin()) + worth("") + Coin().add(4)
""",
    "recursive kernels": """
TABLE = np.ones(1, int)
@numba.njit
def down(n): return 0 if n == 0 else 1 + down(n - 1)
@numba.njit("uint8(int64)")
def wrapped(n): return n + 256
@numba.njit("int64(int64)")
def outer(n): return wrapped(np.int32(2)) + TABLE[0] if n == 0 else outer(n - 1)
def answer(): return down(4) + outer(3)
""",
    "jitable, overloaded and vectorised": """
@numba.extending.register_jitable(inline="always")
def three(): return 3
def four(): raise NotImplementedError
@numba.extending.overload(four)
def _(): return lambda: 4
@numba.vectorize(["int64(int64)"])
def same(x): return x
@numba.njit
def total(more=0): return three() + same(four()) + more
def answer(): return total()
""",
    "jitclass": """
@numba.experimental.jitclass([("n", numba.int64)])
class Bag:
    def __init__(self, n): self.n = n
    def more(self): return self.n + 1
def answer(): return Bag(6).more()
""",
    "a set of instances that their class reads": """
@dataclasses.dataclass(frozen=True, slots=True)
class Cell:
    x: int
    def is_blocked(self, blocked=None): return self in BLOCKED
BLOCKED = {Cell(n) for n in range(7)}
def answer(): return sum(Cell(n).is_blocked() for n in range(20))
""",
    "a global that is set through its module": """
import helper
def answer():
    helper.N = 7
    return helper.get()
""",
    "members that are looked up by name": """
import helper
SIX = 6
def answer(): return getattr(helper, "g" + "et")() + globals()["S" + "IX"]
""",
    "imports within a function": """
def answer():
    import parcel.inner
    from parcel.inner import get
    try:
        import not_there
    except ImportError:
        return get() + parcel.inner.get() + 1
""",
    "closures that share a variable": """
def make(n=0):
    def add():
        nonlocal n
        n += 7
    return add, lambda: n
add, get = make()
def answer(): return add() or get()
""",
    "enumerations": """
class Way(enum.Enum):
    UP, ALIAS, DOWN = (0, 1), (0, 1), (0, -1)
    def __init__(self, x, y): self.y = y
    @property
    def back(self): return Way((0, -self.y))
class Mark(enum.IntFlag):
    A, B = 2, 4
WORTH = {Way.UP: 1}
def answer(): return WORTH[Way.DOWN.back] + (Mark.A | Mark.B) + (Way.ALIAS is not Way.UP) + len(Way) - 2
""",
    "typing, abstract classes and a registry": """
T, Name = typing.TypeVar("T"), typing.NewType("Name", int)
class Pair(typing.NamedTuple):
    a: Name
    b: int = 2
class Rule(abc.ABC, typing.Generic[T]):
    every = []
    def __init_subclass__(cls, worth): Rule.every.append(worth)
    @classmethod
    def total(cls): return sum(cls.every)
class Mine(Rule[int], worth=3):
    @classmethod
    def total(cls): return super().total()
Rule.register(bytes)
def answer(): return Mine.total() + sum(Pair(Name(1))) + isinstance(b"", Rule)
""",
    "decorators of a library": """
@contextlib.contextmanager
def held(): yield 3
@functools.lru_cache(maxsize=2)
def four(): return 4
def answer():
    with held() as three: return three + four()
""",
}


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Imports some text as a module of the user's. Its files are gone afterwards, as they are for a worker."""

    def call(text, folder=tmp_path):
        (folder / "parcel").mkdir(parents=True)
        files = {"mine": HEAD + text, "helper": "N = 1\ndef get(): return N", "parcel/three": "THREE = 3"}
        files["parcel/inner"] = "def get():\n    from .three import THREE\n    return THREE"
        for name, content in files.items():
            (folder / f"{name}.py").write_text(content)
        monkeypatch.syspath_prepend(folder)
        return importlib.import_module("mine")

    yield call
    forget()


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "helper", "parcel")]:
        del sys.modules[name]


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_python_survives(imported, text):
    answer = imported(text).answer
    (copy,) = copies([partial(answer)])
    again = pack(copy.func)  # A copy can be packed in its turn.
    assert answer() == 7
    forget()
    del sys.path[0]
    assert (copy(), unpack(*pack(copy))(), unpack(*again)()) == (7, 7, 7)


def test_what_pickle_would_send_by_its_name_is_refused(imported):
    mine = imported("class Named:\n    def __reduce__(self): return 'ONE'\nONE = Named()\ndef answer(): return ONE")
    with pytest.raises(InputError, match=r"mine\.ONE would have to be imported"):
        copies([partial(mine.answer)])


def test_an_attribute_of_the_puzzle_that_cannot_travel_is_named(imported):
    puzzle = imported("class Mine: pass").Mine()
    puzzle.lock = threading.Lock()
    with pytest.raises(InputError, match=r"^Mine\.lock can't be sent"):
        copies([puzzle])


SCRATCH = """
import threading, time
from everyway import Puzzle
SCRATCH = set()
class Mine(Puzzle):
    columns = search = legal = None
    def is_alone(self):
        SCRATCH.add(threading.get_ident())
        time.sleep(0.05)
        alone = len(SCRATCH) == 1
        SCRATCH.discard(threading.get_ident())
        return alone
"""


@pytest.mark.parametrize("folder", ["own", "site-packages"])
def test_no_copy_is_run_by_two_threads_at_once(imported, tmp_path, folder):
    (puzzle,) = copies([imported(SCRATCH, tmp_path / folder).Mine()])
    modules.installed_hash.cache_clear()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=4, **options) as own, Client(own, set_as_default=False) as client:
        calls = [partial(lambda one: one.is_alone(), puzzle)] * 8
        assert list(dispatch.results(Cluster(client=client), calls, needs_to_run(puzzle), "", 0)) == [True] * 8


def test_a_thread_keeps_its_copy_for_the_job_and_the_users_object_is_left_alone(imported):
    mine = imported("CALLS = []\ndef answer():\n    CALLS.append(1)\n    return len(CALLS)")
    first, second = (pack(copies([partial(mine.answer)])[0]) for _ in range(2))
    with ThreadPoolExecutor(1) as other:
        counts = [
            unpack(*first)(),
            unpack(*first)(),
            other.submit(lambda: unpack(*first)()).result(),
            unpack(*second)(),
        ]
    assert (counts, mine.CALLS) == ([1, 2, 1, 1], [])


def test_a_large_table_is_not_sent_with_every_call(imported, client, monkeypatch):
    (copy,) = copies([partial(imported("TABLE = np.ones(1 << 17)\ndef answer(): return TABLE.sum()").answer)])
    sent, honest = [], client.map

    def noting(function, texts, names, **options):
        sent.extend(bool(one["parcels"]) for one in names)
        return honest(function, texts, names, **options)

    monkeypatch.setattr(client, "map", noting)
    calls = [partial(lambda call: time.sleep(0.01) or call(), copy)] * 60
    assert list(dispatch.results(Cluster(client=client), calls, Needs(), "", 0)) == [1 << 17] * 60
    assert 0 < sum(sent) < 30
