// The variables that replace stdout and stderr in the static HDF5 library. See StaticHdf5.cmake.

#include <stdio.h>

FILE* hdf5StandardOutput;
FILE* hdf5StandardError;

__attribute__((constructor)) static void initialiseStreams(void) {
    hdf5StandardOutput = stdout;
    hdf5StandardError = stderr;
}
