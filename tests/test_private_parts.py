"""What everyway uses of libraries that have no public way to it. If one of these fails, the library has changed it."""

import abc

import numba
import numba.extending
from numba.core import ir
from numba.core.caching import FunctionCache
from numba.core.typing.templates import builtin_registry


def test_dasks_scheduler_can_drop_a_topics_events_and_name_its_running_workers(client):
    client.log_event("test-topic", "event")
    client.cluster.scheduler._broker.truncate("test-topic")
    assert client.get_events("test-topic") == ()
    assert client.sync(client.scheduler.ncores_running) == client.nthreads()


def test_numba_says_whether_a_kernel_was_given_its_signatures():
    assert (numba.njit(lambda: 0)._can_compile, numba.njit("int64()")(lambda: 0)._can_compile) == (True, False)


def test_numba_keeps_what_was_said_in_overloading_a_function():
    function = numba.extending.register_jitable(inline="always", fastmath=True)(lambda: 0)
    ((template,),) = (kind.templates for key, kind in builtin_registry.globals if key is function)
    assert (template._overload_func(), template._strict, template._inline.value) == (function, False, "always")
    assert (template._jit_options["fastmath"], template.prefer_literal) == (True, False)


def test_numba_keeps_the_types_of_a_compiled_functions_steps():
    (kernel := numba.njit(lambda x: x + 0.5))(1)
    (typed,) = (compiled.type_annotation for compiled in kernel.overloads.values())
    (step,) = (step for block in typed.blocks.values() for step in block.find_insts(ir.Return))
    assert typed.typemap[step.value.name] == numba.float64


def test_numba_saves_to_and_loads_from_the_cache_that_a_kernel_is_given(python, tmp_path):
    assert {"load_overload", "save_overload"} <= set(dir(FunctionCache))
    (tmp_path / "kernels.py").write_text("from everyway.core.compiled import kernel\n@kernel\ndef one(): return 1\n")
    for hits in (0, 1):
        python(f"from kernels import one\none()\nassert len(one.stats.cache_hits) == {hits}, one.stats")


def test_python_says_which_classes_an_abstract_one_has_registered():
    (abstract := abc.ABCMeta("Abstract", (), {})).register(bytes)
    assert [one() for one in abc._get_dump(abstract)[0]] == [bytes]
