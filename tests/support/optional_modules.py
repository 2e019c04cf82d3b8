"""Skips the tests of a module that the build left out."""

import pytest
from programs import BUILD

LIBRARIES = {"hub": "libsoup", "lapack": "LAPACK", "media": "GStreamer"}


def has_module(name):
    return (BUILD / f"gtensor/modules/libgtensor-{name}.so").exists()


def needs_module(name):
    return pytest.mark.skipif(not has_module(name), reason=f"built without {LIBRARIES[name]}")
