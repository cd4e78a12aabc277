add_subdirectory(runtime)
add_subdirectory(fused)
add_subdirectory(im2col)

add_library(mscred_cuda STATIC cuda_backends.cpp)
target_link_libraries(mscred_cuda PUBLIC mscred_cuda_fused mscred_cuda_im2col)

add_library(mscred-cuda MODULE module.cpp)
target_link_libraries(mscred-cuda PRIVATE mscred_cuda)
# The directories in which dlopen() looks for cuBLAS.
set_target_properties(mscred-cuda PROPERTIES
    INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR};/usr/local/cuda/lib64")
