#pragma once

#include <nlohmann/json.hpp>

namespace mscred {

using OrderedJson = nlohmann::ordered_json;

/// Replaces invalid UTF-8, which a file name may contain. An `indent` of -1 gives a single line.
inline std::string dumpJson(const OrderedJson& value, int indent = -1) {
    return value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace mscred
