find_package(Eigen3 REQUIRED NO_MODULE)

add_library(mscred_evaluation STATIC
    metrics.cpp
    pca.cpp
    plant_simulator.cpp
)
target_link_libraries(mscred_evaluation PUBLIC mscred_detector mscred_io PRIVATE Eigen3::Eigen)
# GCC vectorises loops of unknown length only from -O3.
set_source_files_properties(metrics.cpp PROPERTIES COMPILE_OPTIONS -O3)
