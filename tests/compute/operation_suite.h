#pragma once

#include "tests/compute/backend_suite.h"

namespace mscred::testing {

/// Compares every Backend operation with the float64 reference. A derived class supplies the list
/// of backends.
class OperationSuite : public BackendSuite {
    Q_OBJECT

protected:
    using BackendSuite::BackendSuite;

    /// These functions run the layer tests on the data rows (column "spec") of a derived suite.
    void checkConvLayer() { convMatchesReference(); }
    void checkLstmLayer() { lstmMatchesReference(); }

private slots:
    // Defined in layer_cases.cpp. The large shapes are separate test functions, so that slow tools
    // such as compute-sanitizer can omit them.
    void convMatchesReference_data();
    void convMatchesReference();
    void lstmMatchesReference_data();
    void lstmMatchesReference();
    void largeConvMatchesReference_data();
    void largeConvMatchesReference() { convMatchesReference(); }
    void largeLstmMatchesReference_data();
    void largeLstmMatchesReference() { lstmMatchesReference(); }

    // Defined in statistics_cases.cpp.
    void faultInjectionMatchesReference();
    void signaturesMatchReference_data();
    void signaturesMatchReference();
    void sensorErrorsMatchReference_data();
    void sensorErrorsMatchReference();
    void lossGradientMatchesReference_data();
    void lossGradientMatchesReference();
    void adamStepMatchesReference();

    // Defined in memory_and_graph_cases.cpp.
    void copiesAndZeroesMemory();
    void roundTripsLargeUpload();
    void replaysAndTimesCommandGraph();
};

}  // namespace mscred::testing
