// The tests of the kernel IR and its CPU executors. INGOT_EXECUTOR narrows them to one executor.
#define BOOST_TEST_MODULE jit
#include <boost/test/unit_test.hpp>
