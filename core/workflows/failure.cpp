#include "core/workflows/failure.h"

#include "core/base/errors.h"

namespace mscred {

Failure classifyFailure(const std::exception_ptr& exception) {
    using enum Failure::Kind;
    try {
        std::rethrow_exception(exception);
    } catch (const InputError& error) {
        return {InvalidInput, error.getDiagnostic()};
    } catch (const BackendError& error) {
        return {Backend, error.getDiagnostic()};
    } catch (const CancelledError&) {
        return {Cancelled, {"cancelled", "The operation was stopped."}};
    } catch (const std::bad_alloc&) {
        return {OutOfMemory,
                {"out-of-memory",
                 "This computer ran out of memory. Close other programs, or use fewer rows or "
                 "sensors."}};
    } catch (const std::exception& error) {
        return {Other, {"system-error", error.what()}};
    }
}

}  // namespace mscred
