"""Which vector instructions can be used."""

cdef extern from "dispatch.h":
    int c_supported_level "supported_level"()


def supported_level():
    return c_supported_level()
