"""The interpreter survives and stays responsive, and the command behaves as the program does."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mocap_retarget as mr

COMMAND = Path(sysconfig.get_path("scripts"), "retarget")
# In seconds. Only a process that hangs reaches it.
HUNG = 120
OPENING = """
import os, signal, threading, mocap_retarget as mr
hero = mr.Character("hero.gltf")
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or pipes")


def output_of(script):
    done = subprocess.run([sys.executable, "-c", OPENING + script], capture_output=True, text=True, timeout=HUNG)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def library():
    os.mkdir("library")
    for number in range(400):
        os.link("mocap/walk.bvh", f"library/{number}.bvh")


@pytest.mark.parametrize(
    "call",
    [
        lambda hero, take, walk: mr.Take("mocap/walk.bvh"),
        lambda hero, take, walk: walk.report(),
        lambda hero, take, walk: walk.vertices(0),
        lambda hero, take, walk: hero.to_bytes(walk),
    ],
)
def test_other_threads_run_during_a_call(hero, take, walk, call):
    # With so long an interval, the other thread gets a turn only if the GIL is given up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    gate = threading.Lock()
    gate.acquire()
    turns = []
    other = threading.Thread(target=lambda: turns.append(gate.acquire()))
    try:
        other.start()
        gate.release()
        assert any(call(hero, take, walk) is None or turns for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@posix
def test_retarget_gives_up_the_gil_while_it_works():
    # The call reads a pipe, which only another Python thread can fill.
    script = """
os.mkfifo("pipe.bvh")
def fill():
    with open("pipe.bvh", "w") as pipe:
        pipe.write(open("mocap/idle.bvh").read())
threading.Thread(target=fill).start()
print(hero.retarget(mr.Take("mocap/walk.bvh"), edit={"op": "append", "take": "pipe.bvh"}).duration)
"""
    assert float(output_of(script)) > 6


def test_threads_share_a_character(hero, take, walk):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: hero.retarget(take).vertices(2), range(8)))
    assert all(np.array_equal(result, walk.vertices(2)) for result in results)


def test_a_thread_with_a_tiny_stack_is_enough():
    script = """
def work():
    edit = {"op": "mirror"}
    for _ in range(12):
        edit = {"op": "blend", "take": "mocap/walk.bvh", "edit": edit}
    print(hero.retarget("mocap/walk.bvh", edit=edit).frames > 0)
threading.stack_size(64 * 1024)
threading.Thread(target=work).start()
"""
    assert output_of(script) == "True"


@posix
def test_a_forked_child_has_threads_of_its_own():
    script = """
walk = hero.retarget("mocap/walk.bvh")
def work():
    hero.save_preview(walk, "sheet.png", width=200)
    mr.batch("mocap", "hero.gltf", "out", force=True, report="report.html")
    return walk.vertices().sum(), hero.preview(walk).html
expected = work()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(7 if work() == expected else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert output_of(script) == "7"


@posix
def test_ctrl_c_stops_a_batch_and_the_next_goes_on_from_there(library):
    script = """
def interrupt():
    while not (os.path.isdir("out") and len(os.listdir("out")) > 4):
        os.sched_yield()
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    mr.batch("library", "hero.gltf", "out", jobs=2, animation_only=True)
except KeyboardInterrupt:
    print("stopped")
"""
    assert output_of(script) == "stopped"
    written = list(Path("out").glob("*.glb"))
    assert 0 < len(written) < 400
    takes = [f"library/{path.stem}.bvh" for path in written]
    assert all(clip["unchanged"] for clip in mr.batch(takes, "hero.gltf", "out", animation_only=True)["clips"])


def test_an_exception_in_progress_stops_a_batch_silently(library, capfd):
    with pytest.raises(ZeroDivisionError):
        mr.batch("library", "hero.gltf", "out", jobs=2, animation_only=True, progress=lambda done, total: 1 / 0)
    assert 0 < len(list(Path("out").glob("*.glb"))) < 400
    assert capfd.readouterr() == ("", "")


def test_the_interpreter_may_exit_while_daemon_threads_work(library):
    script = """
started = threading.Event()
def convert():
    mr.batch("library", "hero.gltf", "out", animation_only=True, progress=lambda *_: started.set())
def retarget():
    while True:
        hero.retarget("mocap/walk.bvh")
for work in (convert, retarget):
    threading.Thread(target=work, daemon=True).start()
print(started.wait())
"""
    assert output_of(script) == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_too_many_vertices_are_a_memory_error():
    script = """
import numpy, resource
walk = hero.retarget("mocap/walk.bvh")
resource.setrlimit(resource.RLIMIT_AS, (64 << 30, 64 << 30))
try:
    walk.vertices(numpy.zeros(10**7))
except MemoryError:
    print("refused")
"""
    assert output_of(script) == "refused"


def test_the_command_converts_and_has_its_exit_statuses(hero, walk):
    def run(*arguments):
        return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)

    assert run("mocap/walk.bvh", "hero.gltf").returncode == 0
    assert Path("out/walk.glb").read_bytes() == hero.to_bytes(walk)
    assert run("--version").stdout == f"retarget {mr.__version__}\n"
    missing = run("none.bvh", "hero.gltf")
    assert missing.returncode == 1 and missing.stderr.startswith("error: none.bvh")
    assert run("--no-such-flag").returncode == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not Unicode")
def test_a_file_name_may_be_any_bytes(hero):
    name = os.fsdecode(b"caf\xe9.bvh")
    shutil.copy("mocap/walk.bvh", name)
    assert hero.retarget(name).frames == 151
    assert subprocess.run([COMMAND, name, "hero.gltf", "-q"]).returncode == 0


@posix
def test_ctrl_c_ends_the_command():
    watch = [COMMAND, "preview", "mocap/walk.bvh", "hero.gltf", "--watch", "--no-open"]

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(watch, stdout=subprocess.PIPE, preexec_fn=heed_ctrl_c) as command:
        try:
            command.stdout.readline()
            command.send_signal(signal.SIGINT)
            assert command.wait(HUNG) == -signal.SIGINT
        finally:
            command.kill()


def test_the_command_starts_without_numpy():
    script = "import sys, mocap_retarget.__main__; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_package_is_typed_and_has_all_that_it_lists():
    assert Path(mr.__file__).with_name("py.typed").exists()
    assert [getattr(mr, name).__name__ for name in mr.__all__] == mr.__all__
