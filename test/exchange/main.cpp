// The entry point of the behavioural tests.
#define BOOST_TEST_MODULE ingot
#include <boost/test/unit_test.hpp>
