import os


def pytest_terminal_summary(terminalreporter):
    if not os.environ.get("FORETASTE_TEST_POSTGRES_URL"):
        terminalreporter.write_line(
            "Left out: the service tests on PostgreSQL. To include them, run .ci/run or set "
            "FORETASTE_TEST_POSTGRES_URL=postgresql://USER@HOST/SCRATCH_DATABASE.",
            yellow=True,
        )
