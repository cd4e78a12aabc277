mscred_add_cuda_library(mscred_cuda_im2col gemm_cublas.cpp gemm_global.cu gemm_shared.cu
    im2col_backend.cu)
target_link_libraries(mscred_cuda_im2col PUBLIC mscred_cuda_runtime mscred_lowering ${CMAKE_DL_LIBS})
