// Designs from other crates.
#pragma once

#include <vector>

#include "model.h"

namespace plait {

// Each adds itself before main.
std::vector<Build>& guests();

}  // namespace plait
