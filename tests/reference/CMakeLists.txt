add_library(mscred_test_reference STATIC layers.cpp network.cpp statistics.cpp)
target_link_libraries(mscred_test_reference PUBLIC mscred_network)
# The reference loops account for most of the running time of the tests.
target_compile_options(mscred_test_reference PRIVATE -O3)
set_target_properties(mscred_test_reference PROPERTIES AUTOMOC OFF)
