find_package(hwy REQUIRED)

add_library(mscred_cpu STATIC
    cpu_backend.cpp
    cpu_conv.cpp
    frame_operations.cpp
    lstm_backward.cpp
    lstm_forward.cpp
    lstm_plan.cpp
    lstm_weights.cpp
    parallel_executor.cpp
    queue_scheduler.cpp
    simd/kernels.cpp
)
target_link_libraries(mscred_cpu PUBLIC mscred_compute PRIVATE hwy::hwy)

# Highway includes simd/kernels.cpp once for each instruction set, so it cannot be part of a unity
# file. The shared cell arithmetic takes vectors by value, but it is always inlined, so -Wpsabi does
# not apply. The two disabled sanitizer checks keep vectors in memory and take minutes to compile.
if(MSCRED_SANITIZE)
    set(disabled_checks -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
endif()
set_source_files_properties(simd/kernels.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O2;-Wno-psabi;${disabled_checks}")
