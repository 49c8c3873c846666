// The entry point of the stress tests.
#define BOOST_TEST_MODULE stress
#include <boost/test/unit_test.hpp>
