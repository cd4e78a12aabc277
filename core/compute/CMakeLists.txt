add_library(mscred_compute INTERFACE)
target_link_libraries(mscred_compute INTERFACE mscred_base)

add_library(mscred_lowering STATIC lowering/lowered_conv.cpp lowering/lowered_lstm.cpp
    lowering/im2col_convolution.cpp)
target_link_libraries(mscred_lowering PUBLIC mscred_compute)
