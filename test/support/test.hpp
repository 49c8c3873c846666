// What every behavioural test includes. It is precompiled.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <sstream>

#include "ingot/ingot.hpp"
#include "test/support/check.hpp"
#include "test/support/data.hpp"
#include "test/support/host.hpp"
#include "test/support/process.hpp"
#include "test/support/skip.hpp"

namespace ig = ingot;

/// Checks that the expression throws `Kind`, with each of the following strings in its message.
#define CHECK_THROWS(Kind, expression, ...) \
  BOOST_TEST(::ingot::test::throws(typeid(Kind), [&] { (void)(expression); }, {__VA_ARGS__}))

/// The same for UsageError. An expression with commas between braces needs parentheses.
#define CHECK_REJECTS(expression, ...) CHECK_THROWS(::ingot::UsageError, expression, __VA_ARGS__)
