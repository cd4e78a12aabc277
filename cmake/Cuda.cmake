# Enables the CUDA language if nvcc is installed. An nvcc that cannot be used is an error.
include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)

set(disable_cuda_hint
    "To build without the CUDA backends, set the CMake option MSCRED_CUDA=OFF (docs/building.md).")

# nvcc rejects host compilers that are newer than it is: CUDA 13.0 accepts GCC 15 at most. Sets
# CMAKE_CUDA_HOST_COMPILER to the first candidate with which `nvcc` compiles an empty file.
function(mscred_select_cuda_host_compiler nvcc)
    set(candidates ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX} $ENV{NVCC_CCBIN})
    if(candidates)
        list(GET candidates 0 candidates)  # The user's choice is never replaced.
    else()
        set(candidates ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12 /usr/bin/g++)
    endif()
    foreach(candidate IN LISTS candidates)
        unset(compiler)
        find_program(compiler ${candidate} NO_CACHE)
        if(NOT compiler)
            string(APPEND failures "\n  ${candidate}: not found")
            continue()
        endif()
        execute_process(
            COMMAND ${nvcc} -ccbin ${compiler} -std=c++20 -x cu -c /dev/null
                -o ${PROJECT_BINARY_DIR}/CMakeFiles/host_compiler_check.o
            RESULT_VARIABLE exit_status OUTPUT_VARIABLE output ERROR_VARIABLE output)
        if(exit_status EQUAL 0)
            set(CMAKE_CUDA_HOST_COMPILER ${compiler} CACHE FILEPATH "nvcc's host compiler" FORCE)
            return()
        endif()
        string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" first_error "${output}")
        if(NOT first_error)
            set(first_error "${output} (${exit_status})")
        endif()
        string(APPEND failures "\n  ${compiler}: ${first_error}")
    endforeach()
    message(FATAL_ERROR "${nvcc} works with none of these host compilers:${failures}\n"
        "Set CUDAHOSTCXX to a GCC version that it supports. ${disable_cuda_hint}")
endfunction()

# add_library(STATIC), with each .cu file as its own translation unit even in a unity build. The
# driver loads or JIT-compiles one translation unit at a time, and only those that are used.
function(mscred_add_cuda_library name)
    add_library(${name} STATIC ${ARGN})
    list(FILTER ARGN INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

set(requested_nvcc ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
if(requested_nvcc)
    list(GET requested_nvcc 0 nvcc_path)
else()
    find_program(nvcc_path nvcc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
    if(NOT nvcc_path)
        message(NOTICE "Building without the CUDA backends: nvcc is not in PATH or /usr/local/cuda.")
        return()
    endif()
endif()
set(CMAKE_CUDA_COMPILER ${nvcc_path} CACHE FILEPATH "CUDA compiler")

execute_process(COMMAND ${nvcc_path} --version OUTPUT_VARIABLE nvcc_version RESULT_VARIABLE status)
if(NOT nvcc_version MATCHES "release ([0-9.]+)")
    message(FATAL_ERROR "`${nvcc_path} --version` failed: ${status}. ${disable_cuda_hint}")
elseif(CMAKE_MATCH_1 VERSION_LESS 13.0)
    message(FATAL_ERROR "CUDA 13.0 or later is required, but ${nvcc_path} is version "
        "${CMAKE_MATCH_1}. ${disable_cuda_hint}")
endif()
mscred_select_cuda_host_compiler(${nvcc_path})

if(CMAKE_CUDA_ARCHITECTURES)
    set(requested_architectures ${CMAKE_CUDA_ARCHITECTURES})
elseif(NOT "$ENV{CUDAARCHS}" STREQUAL "")
    set(requested_architectures $ENV{CUDAARCHS})
elseif(MSCRED_PORTABLE)
    set(requested_architectures ${MSCRED_PORTABLE_ARCHITECTURES})
else()
    set(requested_architectures native)
endif()
set(CMAKE_CUDA_ARCHITECTURES "${requested_architectures}" CACHE STRING "GPU architectures" FORCE)

set(CMAKE_CUDA_ARCHITECTURES 75)  # For the compiler checks, which detect the installed GPUs.
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
mscred_resolve_architectures(CMAKE_CUDA_ARCHITECTURES "${requested_architectures}")
message(STATUS
    "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}; host compiler: ${CMAKE_CUDA_HOST_COMPILER}")

# The host compiler's library directories would make the linker use its older libstdc++. Targets
# link CUDA::cudart_static, which has an absolute path.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")
set(CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CUDA_RUNTIME_LIBRARY None)

set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CUDA_STANDARD 20)  # The latest that nvcc 13.0 supports.
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")
