import subprocess
import sys

from tests.support.command import environment

PROGRAM = """
from cdc_stream.arrays.jit import cached_signatures, kernel

@kernel
def double(number):
    return 2 * number

print(bool(cached_signatures(double)), double(21))
"""


def test_kernels_run_with_no_folder_to_cache_them_in(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file where a folder should be stops root too
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, tmp_path / "program.py"]
    assert subprocess.check_output(command, env=environment(**homes)) == b"False 42\n"


def test_a_cache_that_cannot_be_written_is_still_read(tmp_path):
    read_only = """
import os, tempfile
def refuse(*arguments, **options):
    raise PermissionError
if os.environ["READ_ONLY"]:
    tempfile.TemporaryFile = refuse  # how numba tries a folder
"""
    (tmp_path / "program.py").write_text(read_only + PROGRAM)
    for flag, expected in ("", b"False 42\n"), ("1", b"True 42\n"):
        variables = environment(READ_ONLY=flag, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        printed = subprocess.check_output([sys.executable, tmp_path / "program.py"], env=variables)
        assert printed == expected


def test_compiling_ahead_leaves_no_kernel_for_a_worker_to_compile():
    program = """
import cdc_stream.cli.running, cdc_stream.web.server
from cdc_stream.arrays.jit import _kernels
cdc_stream.cli.running.precompile(searching=True)
print(*(kernel.__name__ for kernel in _kernels if not kernel.signatures))
"""
    left = subprocess.check_output([sys.executable, "-c", program], env=environment())
    assert left.split() == [b"_all_confidences"]  # only `predict_proba` needs it
