# The native library of the Python package. It has a C interface and needs no PyTorch header.
add_library(mscred-torch MODULE binding.cpp operations.cpp parameter_transpose_host.cpp)
target_link_libraries(mscred-torch PRIVATE mscred_network)
if(TARGET mscred_model_file)
    target_sources(mscred-torch PRIVATE model_binding.cpp)
    target_link_libraries(mscred-torch PRIVATE mscred_model_file)
endif()
mscred_embed_cxx_runtime(mscred-torch)
if(TARGET mscred_cuda)
    mscred_add_cuda_library(mscred_torch_kernels parameter_transpose_device.cu)
    target_link_libraries(mscred_torch_kernels PRIVATE mscred_cuda_runtime)
    target_link_libraries(mscred-torch PRIVATE mscred_cuda mscred_torch_kernels)
    target_compile_definitions(mscred-torch PRIVATE MSCRED_WITH_CUDA)
endif()

if(SKBUILD)
    find_package(hwy REQUIRED)
    set_target_properties(mscred-torch PROPERTIES
        INSTALL_RPATH $ORIGIN
        INSTALL_RPATH_USE_LINK_PATH OFF)
    install(TARGETS mscred-torch LIBRARY DESTINATION mscred COMPONENT python)
    install(IMPORTED_RUNTIME_ARTIFACTS hwy::hwy LIBRARY DESTINATION mscred COMPONENT python)
    # The notices of the libraries that the wheel contains, from their Debian packages.
    foreach(package libhwy-dev libhdf5-dev libaec-dev zlib1g-dev)
        install(FILES /usr/share/doc/${package}/copyright RENAME ${package}.txt
            DESTINATION mscred/licences COMPONENT python OPTIONAL)
    endforeach()
endif()
