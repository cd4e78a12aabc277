# CMake pads a build-tree RPATH that it will rewrite during installation with an empty entry, which
# the dynamic loader reads as the current directory. Using the final RPATH at once avoids that.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Links libstdc++ statically into a distributed binary, so that it runs where the system's libstdc++
# is older than the compiler's. exported_symbols.map keeps that copy private.
function(mscred_embed_cxx_runtime target)
    if(MSCRED_SANITIZE)
        return()  # The sanitizers intercept functions of the shared libstdc++.
    endif()
    set(version_script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exported_symbols.map)
    target_link_options(${target} PRIVATE
        -static-libstdc++ LINKER:--export-dynamic LINKER:--version-script=${version_script})
    # std::format calls this bfloat16 conversion, which libgcc_s has only since GCC 13. The rest of
    # libgcc stays shared, because a process must have a single unwinder.
    target_link_options(${target} PRIVATE LINKER:--undefined=__extendbfsf2 -lgcc)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${version_script})
endfunction()
