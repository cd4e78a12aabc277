# The test program and its module are linked as mscred and the CUDA module are.
add_library(throwing_module MODULE throwing_module.cpp)
target_link_libraries(throwing_module PRIVATE mscred_base)
set_target_properties(throwing_module PROPERTIES AUTOMOC OFF UNITY_BUILD OFF)
mscred_embed_cxx_runtime(throwing_module)

mscred_test(toolchain_test SOURCES module_test.cpp LIBRARIES ${CMAKE_DL_LIBS})
mscred_embed_cxx_runtime(toolchain_test)
add_dependencies(toolchain_test mscred throwing_module)

add_test(NAME rpath_test
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-rpaths ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME cuda_architectures_test
    COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_architectures_test.cmake)
set_tests_properties(rpath_test cuda_architectures_test PROPERTIES TIMEOUT ${test_timeout_seconds})

if(TARGET mscred-cuda)
    # Compiled by nvcc's host compiler, which is older than the C++ compiler.
    set_source_files_properties(throwing_module.cpp PROPERTIES LANGUAGE CUDA)
    target_link_libraries(throwing_module PRIVATE CUDA::cudart_static)
    set_target_properties(throwing_module PROPERTIES LINKER_LANGUAGE CXX)
    add_dependencies(toolchain_test mscred-cuda)

    add_test(NAME cuda_toolchain_test
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda_toolchain_test.sh ${CMAKE_COMMAND}
            ${CMAKE_CXX_COMPILER} ${CMAKE_CUDA_COMPILER} ${CMAKE_CUDA_HOST_COMPILER})
    set_tests_properties(cuda_toolchain_test PROPERTIES TIMEOUT ${test_timeout_seconds})
endif()
