"""Runs a command with a repository's name added, and checks that it fetched that from a mock."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "support"))
from mock_hub import FILES, NAME, NEEDED, MockHub, files_in, is_setting

with MockHub() as mock, TemporaryDirectory() as home:
    commit = mock.publish(NAME, FILES)
    environment = {name: value for name, value in os.environ.items() if not is_setting(name)}
    environment |= {"HF_ENDPOINT": mock.endpoint, "HF_HOME": home}
    subprocess.check_call([*sys.argv[1:], NAME], env=environment)
    assert files_in(Path(home, "hub/models--org--model/snapshots", commit)) == set(NEEDED)
