import os
import subprocess
import sys
import tempfile

from app.core.scratch import scratch_folder

KILLED = """
import os
from app.core.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "file").write_text("u,a,3")
    os.kill(os.getpid(), 9)
"""


def test_only_the_folder_of_a_killed_process_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    subprocess.run([sys.executable, "-c", KILLED], env=os.environ | {"TMPDIR": str(tmp_path)}, check=False)
    [abandoned] = tmp_path.iterdir()
    with scratch_folder() as in_use:
        for folder in (abandoned, in_use):
            os.utime(folder, (0, 0))
        with scratch_folder() as new:
            assert set(tmp_path.iterdir()) == {in_use, new}
