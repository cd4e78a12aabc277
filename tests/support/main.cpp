#include "tests/support/suites.h"

int main(int argc, char** argv) {
    return mscred::testing::runSuites(argc, argv);
}
