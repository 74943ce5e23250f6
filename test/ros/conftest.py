import pytest

from ros.harness import Graph


@pytest.fixture
def graph(tmp_path):
    """A private ROS domain. Afterwards every process must end on Ctrl-C, with no traceback."""
    with Graph(tmp_path) as private:
        yield private
