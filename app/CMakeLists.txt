find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(mscred
    cli/backends_command.cpp
    cli/bench_command.cpp
    cli/console.cpp
    cli/convert_command.cpp
    cli/detect_command.cpp
    cli/generate_command.cpp
    cli/inspect_command.cpp
    cli/main.cpp
    cli/options.cpp
    cli/remedies.cpp
    cli/run_command.cpp
    cli/tensors_command.cpp
    cli/train_command.cpp
)
target_link_libraries(mscred PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json mscred_workflows)
# CLI11 is slow to compile, so all sources form one translation unit with little optimisation.
set_target_properties(mscred PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(mscred PRIVATE -O1)
target_compile_definitions(mscred PRIVATE MSCRED_VERSION="${PROJECT_VERSION}")

if(MSCRED_GUI)
    find_package(Qt6 REQUIRED COMPONENTS Widgets)
    add_executable(mscred-gui gui/main.cpp)
    target_link_libraries(mscred-gui PRIVATE mscred_ui)
endif()
