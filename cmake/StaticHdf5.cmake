# Defines HDF5::HDF5 from static libraries, for the Python package. A wheel must not depend on the
# system's HDF5, and h5py loads another version into the same process; exported_symbols.map keeps
# this copy private. FindHDF5 is not used, because it adds libcurl and libcrypto, which only an unused
# file driver needs.
find_path(MSCRED_HDF5_INCLUDE_DIRECTORY hdf5.h PATH_SUFFIXES hdf5/serial)
if(NOT MSCRED_HDF5_INCLUDE_DIRECTORY)
    message(WARNING "hdf5.h was not found, so the package will lack load_model and save_weights.")
    return()
endif()
find_library(MSCRED_HDF5_ARCHIVE NAMES libhdf5_serial.a libhdf5.a REQUIRED)
find_library(MSCRED_SZIP_ARCHIVE libsz.a REQUIRED)
find_library(MSCRED_AEC_ARCHIVE libaec.a REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)

# Debian compiles the archive for executables, so it addresses the variables stdout and stderr
# directly. A shared library can do that only with its own variables, which hdf5_streams.c defines.
set(hdf5_archive ${PROJECT_BINARY_DIR}/libhdf5_private.a)
add_custom_command(OUTPUT ${hdf5_archive}
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdout=hdf5StandardOutput
        --redefine-sym stderr=hdf5StandardError ${MSCRED_HDF5_ARCHIVE} ${hdf5_archive}
    DEPENDS ${MSCRED_HDF5_ARCHIVE}
    VERBATIM)

add_library(mscred_static_hdf5 STATIC ${CMAKE_CURRENT_LIST_DIR}/hdf5_streams.c ${hdf5_archive})
target_include_directories(mscred_static_hdf5 SYSTEM PUBLIC ${MSCRED_HDF5_INCLUDE_DIRECTORY})
# The undefined symbol selects hdf5_streams.c, which precedes the archive on the command line.
target_link_options(mscred_static_hdf5 INTERFACE LINKER:--undefined=hdf5StandardError)
target_link_libraries(mscred_static_hdf5 PUBLIC
    ${hdf5_archive} ${MSCRED_SZIP_ARCHIVE} ${MSCRED_AEC_ARCHIVE} ZLIB::ZLIB ${CMAKE_DL_LIBS} m)
add_library(HDF5::HDF5 ALIAS mscred_static_hdf5)
