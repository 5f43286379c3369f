"""What the tests log is shown with a failure, and nowhere else."""

import subprocess
import sys

CONFTEST = """
import logging
from app.core.monitoring.logs import RequestLog
from tests.conftest import _logs_stay_captured

def pytest_runtest_logreport(report):
    if report.when == "setup":  # between two phases, when a server's thread may write
        log = RequestLog(everything=True)
        log.add(f"request-of-{report.head_line}", "GET", "/", 500, 0.1, "")
        log.flush()
        logging.Logger("app").warning("warning-of-%s", report.head_line)
"""
TESTS = """
def test_passing(): pass
def test_failing(): assert False
"""


def test_lines_written_between_phases_show_only_in_the_report_of_a_failure(tmp_path, request):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_two.py").write_text(TESTS)
    options = ["--disable-plugin-autoload", "-o", f"pythonpath='{request.config.rootpath}'"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stderr == ""
    assert "request-of-test_failing" in result.stdout
    assert "warning-of-test_failing" in result.stdout
    assert "of-test_passing" not in result.stdout
