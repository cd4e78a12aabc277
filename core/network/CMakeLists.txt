add_library(mscred_network STATIC
    backends.cpp
    device_series.cpp
    frame_batcher.cpp
    memory_plan.cpp
    network.cpp
    network_config.cpp
    network_optimiser.cpp
    scorer.cpp
)
target_link_libraries(mscred_network PUBLIC mscred_compute mscred_cpu ${CMAKE_DL_LIBS})
