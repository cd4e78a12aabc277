#pragma once

#include <cstddef>
#include <type_traits>

namespace mscred {

/// A non-owning view of a row-major matrix. Device code uses a 32-bit `Pitch`, which saves
/// registers.
template <typename T, typename Pitch = ptrdiff_t>
struct StridedView {
    T* data = nullptr;
    Pitch pitch = 0;  ///< The distance between consecutive rows, in elements.

    T* getRow(ptrdiff_t index) const { return data + index * pitch; }
    StridedView getSubview(ptrdiff_t firstRow, ptrdiff_t firstColumn = 0) const {
        return {getRow(firstRow) + firstColumn, pitch};
    }
    /// A template, because a conversion from a view of const elements to itself is never called.
    template <typename U>
        requires std::is_same_v<U, const T>
    operator StridedView<U, Pitch>() const {
        return {data, pitch};
    }
};

}  // namespace mscred
