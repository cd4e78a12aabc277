#include "tests/compute/host_lowering.h"
#include "tests/compute/operation_suite.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class BackendOperationsTest : public OperationSuite {
    Q_OBJECT

public:
    BackendOperationsTest() : OperationSuite(listBackendsWithHostLowering()) {}

private:
    static std::vector<BackendUnderTest> listBackendsWithHostLowering() {
        std::vector<BackendUnderTest> backends = listBackendsUnderTest();
        if (qEnvironmentVariableIsEmpty("MSCRED_TEST_BACKENDS"))
            backends.push_back({"lowering on the host", makeHostLoweringBackend});
        return backends;
    }
};

MSCRED_REGISTER_SUITE(BackendOperationsTest)

}  // namespace mscred::testing

#include "operations_test.moc"
