find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(nlohmann_json REQUIRED)
set(CMAKE_AUTOMOC ON)

# An uncaught exception can make Qt Test hang in its SIGABRT handler.
set(test_timeout_seconds 900)

# mscred_test(NAME SOURCES file... [LIBRARIES target...]) adds one Qt Test executable to CTest.
function(mscred_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${test_SOURCES})
    target_link_libraries(${name} PRIVATE mscred_test_support ${test_LIBRARIES})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout_seconds}
        ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QTEST_DISABLE_STACK_DUMP=1")  # gdb can hang there.
endfunction()

add_library(mscred_test_support STATIC support/suites.cpp support/main.cpp)
set_target_properties(mscred_test_support PROPERTIES UNITY_BUILD OFF)  # A test may define its own main().
target_link_libraries(mscred_test_support PUBLIC Qt6::Test mscred_network nlohmann_json::nlohmann_json)
target_compile_definitions(mscred_test_support PUBLIC MSCRED_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(directory reference base compute cpu network timeseries detector evaluation io io/model
    project report workflows app cuda benchmarks fuzz toolchain)
    add_subdirectory(${directory})
endforeach()
if(MSCRED_GUI)
    add_subdirectory(ui)
endif()
