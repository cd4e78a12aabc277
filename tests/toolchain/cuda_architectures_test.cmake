cmake_minimum_required(VERSION 4.4)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/CudaArchitectures.cmake)

function(verify_architectures requested expected expected_fused)
    mscred_resolve_architectures(actual "${requested}")
    mscred_select_fused_architectures(actual_fused "${actual}")
    if(NOT actual STREQUAL expected OR NOT actual_fused STREQUAL expected_fused)
        message(SEND_ERROR "${requested} gives ${actual} and, for cuda-fused, ${actual_fused}; "
            "expected ${expected} and ${expected_fused}")
    endif()
endfunction()

verify_architectures(89 89 89)
verify_architectures(75 75 80-virtual)
verify_architectures(90 "90a-real;90-virtual" "90a-real;90-virtual")
verify_architectures("${MSCRED_PORTABLE_ARCHITECTURES}"
    "75-real;80;89-real;90a-real;100-real;120-real" "80;89-real;90a-real;100-real;120-real")

set(CMAKE_CUDA_ARCHITECTURES_ALL_MAJOR 75-real 80-real 90-real 120)
verify_architectures(all-major "75-real;80-real;90a-real;120" "80-real;90a-real;120")

set(CMAKE_CUDA_ARCHITECTURES_NATIVE 90-real)
verify_architectures(native 90a-real 90a-real)
set(CMAKE_CUDA_ARCHITECTURES_NATIVE 75-real)
verify_architectures(native 75-real 80-virtual)
set(CMAKE_CUDA_ARCHITECTURES_NATIVE "No CUDA devices found.-real")
verify_architectures(native "75-real;80;90a-real" "80;90a-real")
