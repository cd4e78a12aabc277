find_package(Threads REQUIRED)

add_library(mscred_base STATIC
    atomic_file.cpp
    diagnostic.cpp
    directory_lock.cpp
    errors.cpp
    host_memory.cpp
    stage_times.cpp
    strings.cpp
    thread_limit.cpp
    thread_pool.cpp
)
target_include_directories(mscred_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mscred_base PUBLIC Threads::Threads)
