"""Boundaries that use reductions, against NumPy, on either back end and on several ranks."""

import h5py
import numpy as np
import pytest
from pytest import approx

HEAD = """dims 2
field u
input c
init u = sin(0.3*i + j)
init c = j/7
sum mean = u/nx/ny
max top = u
boundary u x- = constant(mean)
"""
STEPS = 5

everywhere = pytest.mark.parametrize(
    "ranks, gpus", [(1, None), (2, None), (1, "h100"), (2, "h100")]
)


def run(launch, lines, ranks, gpus, *flags):
    (launch.folder / "p.stencil").write_text(HEAD + lines)
    flags += ("--grid", "24x10", "--steps", STEPS, "--backend", "cuda" if gpus else "cpu")
    launch("stencilon", "run", "p.stencil", "--output", "o.h5", *flags, ranks=ranks, gpus=gpus)
    with h5py.File(launch.folder / "o.h5") as file:
        return file["fields/u"][()], file["reductions/edge"][()]


def start():
    j, i = np.indices((10, 24))
    return np.sin(0.3 * i + j), j / 7


def left_of(u, ghost):
    return np.hstack([np.full((10, 1), ghost), u[:, :-1]])


@everywhere
def test_updates_see_the_reductions_of_their_own_step(launch, ranks, gpus):
    lines = """boundary u x+ = neumann(top/10)
    boundary c y+ = dirichlet(top)
    u' = (u[-1,0] + u[1,0] + c[0,1])/3
    sum edge = u'[-1,0]"""
    u, c = start()
    for _ in range(STEPS):
        mean, top = u.mean(), u.max()
        right = np.hstack([u[:, 1:], u[:, -1:] + top / 10])
        above = np.vstack([c[1:], 2 * top - c[-1:]])
        u = (left_of(u, mean) + right + above) / 3
    got, edge = run(launch, lines, ranks, gpus)
    assert got == approx(u, abs=1e-13)
    assert edge == approx(left_of(u, mean).sum(), abs=1e-11)


@everywhere
def test_steps_that_do_not_read_those_ghosts_are_still_fused(launch, ranks, gpus):
    u, _ = start()
    for _ in range(STEPS):
        u = (u + np.vstack([u[1:], np.zeros(24)])) / 2
    lines = "u' = (u + u[0,1])/2\nsum edge = u[-1,0]"
    got, edge = run(launch, lines, ranks, gpus, "--schedule", "time_block=2")
    assert got == approx(u, abs=1e-13)
    assert edge == approx(left_of(u, u.mean()).sum(), abs=1e-11)
