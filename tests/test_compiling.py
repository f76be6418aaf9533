import os
import subprocess
import sys

PROGRAM = """
from hybrid_vrp.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(4), double.stats.cache_path)
"""


def test_code_compiles_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file, so that not even root can make the folder
    blocked = str(tmp_path / "__pycache__")
    homeless = os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    printed = subprocess.check_output([sys.executable, tmp_path / "program.py"], env=homeless)
    assert printed.split() == [b"8", b"None"]
