add_library(mscred_timeseries STATIC
    limits.cpp
    quality.cpp
    resampler.cpp
    resampler_notices.cpp
    resampling_config.cpp
    row_placer.cpp
    row_range.cpp
    sampling_interval.cpp
    series_view.cpp
    step_axis.cpp
    time.cpp
    units.cpp
    value_format.cpp
)
target_link_libraries(mscred_timeseries PUBLIC mscred_base)
