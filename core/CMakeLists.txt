# Without MSCRED_WORKBENCH, only the libraries that the Python package links are defined: the engine
# and the reader of model files.
foreach(directory base compute cpu network detector)
    add_subdirectory(${directory})
endforeach()
if(TARGET HDF5::HDF5)
    add_subdirectory(io)
    add_subdirectory(io/model)
endif()

if(MSCRED_WORKBENCH)
    foreach(directory timeseries evaluation project report workflows)
        add_subdirectory(${directory})
    endforeach()
endif()
