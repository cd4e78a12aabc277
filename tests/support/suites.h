#pragma once

#include <QObject>
#include <QTest>
#include <memory>

namespace mscred::testing {

using SuiteFactory = std::unique_ptr<QObject> (*)();

bool registerSuite(SuiteFactory factory) noexcept;

/// Runs every registered suite, or the one whose class name is the first argument.
int runSuites(int argc, char** argv);

}  // namespace mscred::testing

/// Registers a Qt Test class with runSuites(). Several classes share one executable, which reduces
/// the build and lint time.
#define MSCRED_REGISTER_SUITE(Suite)                                      \
    static const bool registered##Suite = mscred::testing::registerSuite( \
        []() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });
