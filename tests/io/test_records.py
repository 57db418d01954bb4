"""Corners of the CSV and the snapshots. Their ordinary use is in tests/cli/test_results.py."""

import h5py
import pytest

PROGRAM = "field u\nparam time = 7\nu' = u + 1\nmax top = u\n"


@pytest.fixture
def run(launch):
    (launch.folder / "p.stencil").write_text(PROGRAM)
    command = ("stencilon", "run", "p.stencil", "--grid", "4x4x4")
    return lambda flags: launch(*command, *flags.split(), env={"STENCILON_CC": "none"})


def test_a_param_called_time_leaves_the_column(run, launch):
    run("--steps 1 --time-step 0.5 --csv t.csv")
    assert (launch.folder / "t.csv").read_text() == "step,time,top\n0,0,0\n1,0.5,1\n"


def test_another_plane_or_a_later_vtkhdf_is_not_continued(run, launch):
    flags = "--checkpoint c.h5 --restart c.h5 --snapshot s.vtkhdf --snapshot-slice"
    run(f"--steps 1 {flags} z=0")
    assert "s.vtkhdf.previous" in run(f"--steps 2 {flags} y=0").stderr
    assert "s.vtkhdf.previous" not in run(f"--steps 3 {flags} y=0").stderr
    with h5py.File(launch.folder / "s.vtkhdf", "r+") as file:
        file["VTKHDF"].attrs["Version"] = [3, 0]
    assert "s.vtkhdf.previous" in run(f"--steps 4 {flags} y=0").stderr
