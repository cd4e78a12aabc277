# The programs need GCC 16. The Python package's library needs only GCC 13.
# Clang 22 is accepted because the fuzzer needs it.
block()
    if(MSCRED_WORKBENCH)
        set(minimum_version_GNU 16)
    else()
        set(minimum_version_GNU 13)
    endif()
    set(minimum_version_Clang 22)

    set(minimum_version ${minimum_version_${CMAKE_CXX_COMPILER_ID}})
    if(NOT minimum_version OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS minimum_version)
        message(FATAL_ERROR
            "GCC ${minimum_version_GNU} or later is required, but ${CMAKE_CXX_COMPILER} is "
            "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. docs/building.md explains how "
            "to install it. Then delete ${PROJECT_BINARY_DIR}, which caches the compiler's path.")
    endif()
endblock()
