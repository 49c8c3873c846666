// Marks what the shared library exports; everything else is hidden.
#pragma once

/// Goes before a function or class that the library defines.
#define INGOT_API __attribute__((visibility("default")))
