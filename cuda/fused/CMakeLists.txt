mscred_select_fused_architectures(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")

mscred_add_cuda_library(mscred_cuda_fused
    attention.cu
    conv_layer.cu
    fused_backend.cpp
    im2col_layout.cpp
    gemm_plan.cpp
    lstm_layer.cu
    persistent_lstm_kernel.cu
    resident_lstm_kernel.cu
    weight_packing.cu
    staging.cu
    few_channel_conv.cu
    weight_gradient.cu
)
target_link_libraries(mscred_cuda_fused PUBLIC mscred_cuda_runtime)
# The attention's softmax is serial, so the latency of exact division would stall a thread group.
target_compile_options(mscred_cuda_fused PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--prec-div=false>")
