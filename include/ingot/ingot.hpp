// All of Ingot.
#pragma once

#include "ingot/array.hpp"
#include "ingot/create.hpp"
#include "ingot/data.hpp"
#include "ingot/device.hpp"
#include "ingot/elementwise.hpp"
#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/inspect.hpp"
#include "ingot/math.hpp"
#include "ingot/npy.hpp"
#include "ingot/operators.hpp"
#include "ingot/random.hpp"
#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "ingot/settings.hpp"
#include "ingot/views.hpp"
