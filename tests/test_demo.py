import os
import subprocess
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parent.parent / "scripts" / "demo.py"


@pytest.mark.usefixtures("model")
def test_the_demo_tells_its_story_in_a_screenful_and_leaves_nothing_behind(own_home, tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    story = subprocess.run([sys.executable, DEMO], env=env, capture_output=True, text=True, check=True).stdout
    assert "Hippo stopped this call once" in story
    assert "from billing on laptop" in story
    assert "0 files on the desktop" in story
    assert len(story.splitlines()) <= 36
    assert not list(own_home.iterdir()) + list(tmp_path.glob("hippo-demo-*"))
    running = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True, check=True).stdout
    assert str(tmp_path) not in running
