"""Inputs that pass Python's `open` by: native readers, variables, children and the network."""

import os
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.runner.jobs import Miss, Snippet
from tests.environments import RELAX, RELAY
from tests.runner.project import install, name, python_of, series

#: A library that reads and writes with no call that Python can see.
NATIVE = """
import ctypes, os
libc = ctypes.CDLL(None)
def read(path):
    if (descriptor := libc.open(os.fsencode(path), os.O_RDONLY)) < 0:
        raise OSError("cannot open it")
    return os.read(descriptor, 9).decode()
def write(path):
    os.write(libc.creat(os.fsencode(path), 0o644), os.urandom(4).hex().encode())
def save(path): os.path.exists(path) or write(path)
def first(paths): return read(paths[0])
def next_of(paths): return read(next(paths))
def configured(options): return read(options["file"])
def in_folder(folder): return read(os.path.join(folder, "n.bin"))
def pretrained(folder): return os.path.isfile(f"{folder}/n.bin") and in_folder(folder)
def beside(): return os.fdopen(libc.open(b"data/n.bin", os.O_RDONLY)).read()
def setting(name): return os.environ.get(name)
def terminal(): return os.environ.get("COLUMNS")
def width(): return os.environ.get("WIDTH")
def expanded(text): return os.path.expandvars(text)
def settings(): return {name.lower(): value for name, value in os.environ.items()}
def getenv():
    libc.getenv.restype = ctypes.c_char_p
    return libc.getenv(b"NATIVE_WIDTH")
def shell(): libc.system(b"cp n by-shell"); return read("by-" + "shell")
def in_background():
    libc.popen.restype = ctypes.c_void_p
    return os.read(libc.fileno(ctypes.c_void_p(libc.popen(b"cat n", b"r"))), 9).decode()
"""
WIDTHS = "WIDTH", "NATIVE_WIDTH", "PROGRESS_WIDTH"
READERS = [
    "card(native.read('data/n.bin'))",
    "stem = 'n'\ncard(native.read(f'data/{stem}.bin'))",
    "card(native.read(path=Path.cwd() / 'data' / 'n.bin'))",
    "card(native.read(*['data/n.bin']))",
    "card(native.first(['data/n.bin', 'other']))",
    "card(native.configured({'file': 'data/n.bin'}))",
    "card(*map(native.read, ['data/n.bin']))",
    "card(*map(native.read, Path('data').glob('*.bin')))",
    "card(native.next_of(f'data/{stem}.bin' for stem in 'n'))",
    "card(1 + (max(['data/n.bin', 'half.txt'], key=native.read) != 'half.txt'))",
    "from native import read as compile\ncard(compile('data/n.bin'))",
    "db = sqlite3.connect(':memory:')\ndb.execute(\"attach 'n.db' as other\")\n"
    "card(db.execute('select * from other.sizes').fetchone()[0])",
    "card(native.in_folder(Path('data')))",
    "card(native.pretrained('data'))",
    "card(native.beside())",
    "card(os.read(native.libc.open(b'data/n.bin', 0), 1).decode())",
    "os.chdir('data')\ncard(native.read('n.bin'))",
    "import helper\ncard(helper.Model().size)",
    "exec(\"n = native.read('data/n.bin')\")\ncard(n)",
    Snippet("path = 'data/n.bin'", var="card(native.read(path))"),
    "card(sqlite3.connect('n.db').execute('select * from sizes').fetchone()[0])",
    "db = sqlite3.connect('file:n.db?mode=ro', uri=True)\n"
    "card(db.execute('select * from sizes').fetchone()[0])",
    "try: n = native.read('late.bin')\nexcept OSError: n = 1\ncard(n)",
    "n = 1\nwith contextlib.suppress(OSError): n = native.read('late.bin')\ncard(n)",
    "card(int(os.path.getmtime('times/a')))",
    "card(int(Path('times/a').stat().st_mtime))",
    "card(int([*os.scandir('times')][0].stat().st_mtime))",
    "card(len(os.environ['WIDTH']))",
    "card(len(os.getenv('WIDTH')))",
    "card(len(os.environb[b'WIDTH']))",
    "card(len(os.path.expandvars('$WIDTH')))",
    "card(len(dict(os.environ)['WIDTH']))",
    "card(len(os.environ.setdefault('WIDTH', '')))",
    "card(len(native.setting('WIDTH')))",
    "card(len(native.width()))",
    "card(len(native.expanded('${WIDTH}')))",
    "card(len(native.settings()['width']))",
    "card(len(native.getenv()))",
    "import configured\ncard(len(configured.WIDTH))",
    "import wraps_progress\ncard(len(wraps_progress.SETTINGS['PROGRESS_WIDTH']))",
    "card(1 + ('DEEP' in os.environ))",
    "card(os.environ.get('DEEP', 1))",
    Snippet("pass", var="card(len(os.environ['WIDTH']))"),
]
ORDINARY = [
    "card(native.read('data/n.bin'))",
    "native.write('out.bin')\ncard(len(native.read('out.bin') + open('out.bin').read()))",
    "db = sqlite3.connect('new.db')\ndb.execute('create table if not exists t (a)')\ncard(1)",
    "native.save('plot.png')\nnative.write('plot.png')\ncard(1)",
    "card(os.path.exists('notes.txt'))",
    "print('notes.txt')\ncard('a.b'.split('.'))",
    "card(card('others').ir)",  # As a tensor that has a folder's name.
    "card(card(Path('.')).ir)",
    "card(card('fc.weight').ir)",
    "native.terminal()\ncard(1)",
    "os.environ['WIDTH'] = '5'\ncard(os.environ['WIDTH'])",
    "import platform, ctypes.util\nplatform.processor(), ctypes.util.find_library('c')\ncard(1)",
    "import asks_the_machine\ncard(1)",
    "import wraps_progress\ncard(1)",
    "import polls_the_machine\ncard(1)",
    "import multiprocessing\nmultiprocessing.get_context('spawn').Lock()\ncard(1)",
]
CHILDREN = [
    "card(subprocess.check_output(['cat', 'n'], text=True))",
    "card(os.popen('cat n').read())",
    "os.system('cp n copy')\ncard(native.read('c' + 'opy'))",
    "card(native.shell())",
    "import asks_the_machine\ncard(native.shell())",
    "card(native.in_background())",
    "with multiprocessing.Pool(1) as pool: card_ = card(pool.apply(Path('n').read_text))",
    "if __name__ == '__main__':\n del __file__\n"
    " with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
    "  card_ = card(pool.apply(Path('n').read_text))",
    "from concurrent.futures import ThreadPoolExecutor as Pool\n"
    "card(Pool().submit(subprocess.getoutput, 'cat n').result())",
]


@pytest.fixture
def jobs(project, site):
    """Makes jobs that have the library `native`."""
    install(site, "native", "1.0", NATIVE)
    install(site, "asks_the_machine", "1.0", "import os\nos.system('true')")
    polls = "import subprocess\nchild = subprocess.Popen('true')\nwhile child.poll() is None: pass"
    install(site, "polls_the_machine", "1.0", polls)
    install(site, "configured", "1.0", "import os\nWIDTH = os.environ['WIDTH']")
    install(site, "progress", "1.0", "import os\nSETTINGS = dict(os.environ)")
    install(site, "wraps_progress", "1.0", "from progress import SETTINGS")
    project.write("data/n.bin", "1")
    setup = project.job().setup + "import contextlib, multiprocessing, os, sqlite3, subprocess\n"
    setup += "from pathlib import Path\nimport native"
    return lambda codes: [project.job(c, python=python_of(site), setup=setup) for c in codes]


def store_size(project, size):
    with closing(sqlite3.connect(project.root / "n.db")) as database, database:
        database.execute("drop table if exists sizes")
        database.execute(f"create table sizes as select {size}")
    os.utime(project.write("times/a", ""), (size, size))


def names_by_code(codes, outcomes):
    return dict(zip(codes, map(name, outcomes), strict=True))


def test_each_way_to_read_is_seen_with_no_help_from_the_system(project, jobs, monkeypatch):
    monkeypatch.setenv("RELAYVIZ_NO_SECCOMP", "1")
    helper = "import native\nclass Model:\n def __init__(self, n='n'):\n"
    project.write("helper.py", f"{helper}  self.size = native.read('data/' + n + '.bin')")
    project.write("half.txt", "1.5")
    store_size(project, 1)
    for variable in WIDTHS:
        monkeypatch.setenv(variable, "x")
    for _ in range(2):
        outcomes = project.build_all(jobs(READERS))
        assert names_by_code(READERS, outcomes) == dict.fromkeys(READERS, "1")
    assert not project.started
    for file in ("data/n.bin", "late.bin"):
        project.write(file, "2")
    store_size(project, 2)
    for variable in WIDTHS:
        monkeypatch.setenv(variable, "xx")
    monkeypatch.setenv("DEEP", "2")
    outcomes = project.build_all(jobs(READERS))
    assert names_by_code(READERS, outcomes) == dict.fromkeys(READERS, "2")


def test_an_ordinary_block_does_not_run_again(project, jobs, monkeypatch):
    for turn, mode in enumerate(("always", "auto", "always", "auto")):
        for file in ("notes.txt", "others/file"):
            project.write(file, str(turn))
        for variable in ("WIDTH", "COLUMNS", "NATIVE_NUM_THREADS"):
            monkeypatch.setenv(variable, str(turn))
        assert all(map(series, project.build_all(jobs(ORDINARY), mode=mode)))
        assert mode == "always" or not project.started
    assert b"fc.weight" not in b"".join(each.split(b"\n")[1] for each in project.entries().values())


def test_a_database_whose_change_is_only_in_its_journal(project):
    code = "import sqlite3\ncard(len([*sqlite3.connect('n.db').execute('select * from t')]))"
    with closing(sqlite3.connect(project.root / "n.db", isolation_level=None)) as database:
        database.executescript("pragma journal_mode=wal; create table t (a)")
        assert name(project.build(code)) == "0"
        database.execute("insert into t values (1)")
        assert name(project.build(code)) == "1"


def test_a_file_in_shared_memory(project):
    folder = "/dev/shm" if os.path.isdir("/dev/shm") else None
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        for text in "12":
            Path(file.name).write_text(text)
            assert name(project.build(f"card(open({file.name!r}).read())")) == text


def test_a_block_with_a_child_runs_on_each_build_and_cached_accepts_it(project, jobs):
    for text in "12":
        project.write("n", text)
        outcomes = project.build_all(jobs(CHILDREN))
        assert names_by_code(CHILDREN, outcomes) == dict.fromkeys(CHILDREN, text)
        assert {each.unseen for each in outcomes} == {"it starts a child process"}
    assert {name(each) for each in project.build_all(jobs(CHILDREN), mode="cached")} == {"2"}


def test_the_network_and_devices_cannot_be_known_either(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket\nsocket.create_connection({server.getsockname()})\ncard(1)"
        codes = (
            connect,
            "card(open('/dev/urandom', 'rb').read(1))",
            "card(open('/dev/null').read())",
        )
        reasons = [each.unseen for each in project.build_all(codes)]
    assert reasons == ["it uses the network", "it reads a pipe or a device", ""]


def test_a_folder_too_large_to_hash_is_not_hashed(project):
    for number in range(1001):
        project.write(f"many/{number}", "")
    assert project.build("card('./many')").unseen == "it hands a large folder to a call"


def test_the_authors_code_runs_as_it_was_written(project):
    code = '''"""Text."""
from __future__ import annotations
import enum, sys
class Base:
    def size(self, n): return sys._getframe(1).f_code.co_name, n
class Model(Base):
    def size(self, n: Shape(n, "m")): return super().size(n), sorted(locals())
class Kind(enum.Enum):
    A = complex(*[n for n in divmod(7, 2)])
card((__doc__, Model().size(1), Model.size.__annotations__, [*Kind]))'''
    namespace = {"card": str}
    *body, last = code.split("\n")
    exec("\n".join(body), namespace)
    assert name(project.build(code)) == eval(last, namespace)


def test_a_function_for_a_compiler_of_bytecode_is_left_alone(project):
    code = "njit = lambda f: f.__code__.co_names\n@njit\ndef f(x): g(x)\ndef h(x): g(x)\n"
    assert name(project.build(f"{code}card(f + njit(h))")) == "('g', 'g')"


def test_tvms_own_native_reader_and_compiler(project):
    save = "import tvm, numpy\ntvm.runtime.save_param_dict_to_file("
    save += "{{'w': tvm.nd.array(numpy.zeros({}))}}, 'w.params')"
    load = "import tvm\ncard(tvm.runtime.load_param_dict_from_file('w.params')['w'].shape[0])"
    child = "from tvm.contrib import cc\ncc.get_target_by_dump_machine('true')()\ncard(1)"
    with project.runner(mode="always") as writer:
        for size in (1, 2):
            writer.submit(
                project.job(Snippet(save.format(size), draw=False), python=RELAY)
            ).result()
            assert name(project.build(project.job(load, python=RELAY))) == str(size)
        assert writer.submit(project.job(child, python=RELAY)).result()[0].unseen == ""


def test_the_external_data_of_an_onnx_file(project):
    import numpy
    from onnx import TensorProto, helper, numpy_helper, save

    shape = numpy_helper.from_array(numpy.array([2, 6]), "shape")
    shapes = {"x": [12], "y": ["a", "b"]}
    ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, s)] for n, s in shapes.items()]
    graph = helper.make_graph([helper.make_node("Reshape", ["x", "shape"], ["y"])], "g", *ends)
    graph.initializer.append(shape)
    path = str(project.root / "m.onnx")
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
    codes = Snippet(path=path), "import onnx\nonnx.load('m.onnx')"
    jobs = [project.job(code, python=RELAX) for code in codes]
    assert {series(each)[0].graph.nodes[-1].shape for each in project.build_all(jobs)} == {(2, 6)}
    project.write("m.data", numpy.array([3, 4]).tobytes())
    assert project.build_all(jobs, mode="cached") == [Miss("is stale: m.data has changed")] * 2


def test_an_upgrade_of_a_package_that_tvm_loads(project, site, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    install(site, "tvm", "1.0", "from arrays import SIZE", {"tvm/ir/__init__.py": ""})
    job = project.job("import tvm\ncard(tvm.SIZE)", python=python_of(site))
    for version in "12":
        install(site, "arrays", version, f"SIZE = {version}")
        assert name(project.build(job)) == version
