// The stable order of keys. Each key is packed above its index in one word, so no two words are
// equal and any sort of them is stable. If a key does not fit, its leading bits are sorted first,
// and then the ties among those.
#pragma once

#include "jit/cpu/sorting/shared_sort.hpp"

namespace ingot::cpu::sorting {

/// The keys are lines of `length`. Each line of `indices` takes those of its keys, in their order.
template <class Key>
void order_lines(std::span<const Key> keys, dim_t length, dim_t* indices,
                 const Workers& workers = {});

/// One line of up to `most_packed_keys` need not be stored: pack its runs, and then order the
/// words.
inline constexpr dim_t most_packed_keys = dim_t{1} << 32;
void pack_keys(std::span<const std::int32_t> keys, dim_t first_index, dim_t* words);
void order_packed(std::span<dim_t> words, const Workers& workers);

}  // namespace ingot::cpu::sorting
