// The entry point of the tests on imitated hosts.
#define BOOST_TEST_MODULE ingot
#include <boost/test/unit_test.hpp>
