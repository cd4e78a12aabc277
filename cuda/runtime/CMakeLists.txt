mscred_add_cuda_library(mscred_cuda_runtime
    common_operations.cu
    cuda_backend.cpp
    cuda_command_graph.cpp
    device.cpp
    signatures.cu
    stream_pool.cpp
)
target_link_libraries(mscred_cuda_runtime PUBLIC mscred_compute CUDA::cudart_static)
# Exact division and square root take a slow path at zero, the value of Adam's unused moments.
target_compile_options(mscred_cuda_runtime PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--prec-div=false;--prec-sqrt=false>")
