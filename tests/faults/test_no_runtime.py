"""An installation without onnxruntime and FAISS, as on a Python for which they have no wheels."""

import pytest

from tests.projects import LESSON


@pytest.fixture
def without_runtime(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys\nsys.modules.update(onnxruntime=None, faiss=None)\n")
    return {"PYTHONPATH": str(tmp_path / "site")}


def test_it_searches_by_keyword_and_says_why(machine, without_runtime):
    project = machine(**without_runtime).project("app")
    project.run("remember", "Staging needs the VPN")
    assert "Staging needs the VPN" in project.run("recall", "vpn").stdout
    assert "onnxruntime" in project.run("status").stdout
    assert "onnxruntime" in project.run("doctor").stdout
    assert "onnxruntime" in project.run("embed", code=1).stderr


def test_a_store_with_vectors_still_works_and_forgets(machine, model, without_runtime):
    project = (laptop := machine(HIPPO_IN_PROCESS="1")).project("app")
    id = project.json("remember", LESSON, "--universal")["id"]
    project.run("remember", "The runner image needs libvips")
    project.run("sleep")
    project.run("embed")
    assert list(laptop.home.rglob("*.faiss"))
    project.run("sleep", **without_runtime)
    project.run("forget", id, **without_runtime)
    assert not list(laptop.home.rglob("*.faiss"))
    assert "libvips" in project.run("recall", "runner", **without_runtime).stdout
    assert "libvips" in project.run("recall", "which picture library does the build container lack").stdout
