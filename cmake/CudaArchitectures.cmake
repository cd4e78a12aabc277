# Machine code for Turing, Ampere, Ada, Hopper and both Blackwell families, and compute_80 PTX, which
# the driver compiles for any other GPU.
set(MSCRED_PORTABLE_ARCHITECTURES 75-real 80 89-real 90a-real 100-real 120-real)

# Replaces the keywords native, all and all-major in `requested` by explicit lists, so that a target
# can filter them.
function(mscred_resolve_architectures output_variable requested)
    if(requested STREQUAL "native")
        set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
        list(FILTER architectures INCLUDE REGEX "^[0-9]+-real$")
        if(NOT architectures)
            # No GPU is installed. This is the shortest list that runs on every supported GPU and
            # compiles both tensor core implementations (mma.sync and wgmma).
            set(architectures 75-real 80 90a-real)
        endif()
    elseif(requested STREQUAL "all")
        set(architectures ${CMAKE_CUDA_ARCHITECTURES_ALL})
    elseif(requested STREQUAL "all-major")
        set(architectures ${CMAKE_CUDA_ARCHITECTURES_ALL_MAJOR})
    else()
        set(architectures ${requested})
    endif()
    # Hopper's wgmma instructions exist only in sm_90a, which runs on every sm_90 device.
    list(TRANSFORM architectures REPLACE "^90-real$" "90a-real")
    list(TRANSFORM architectures REPLACE "^90$" "90a-real;90-virtual")
    set(${output_variable} ${architectures} PARENT_SCOPE)
endfunction()

# cuda-fused needs cp.async, which Turing (sm_75) lacks. Turing's PTX, which serves later GPUs, is
# replaced by Ampere's.
function(mscred_select_fused_architectures output_variable architectures)
    list(TRANSFORM architectures REPLACE "^7[0-9](-virtual)?$" "80-virtual")
    list(FILTER architectures EXCLUDE REGEX "^7")
    if(NOT architectures)
        set(architectures 80-virtual)
    endif()
    set(${output_variable} ${architectures} PARENT_SCOPE)
endfunction()
