#include "jit/asmjit/trip.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "jit/asmjit/arithmetic.hpp"
#include "jit/asmjit/convert.hpp"

namespace ingot::x86 {
namespace {

using ir::Storage;
using ir::Type;

// Constant strides up to this many elements fit in the displacements of a trip's addresses.
constexpr dim_t largest_folded_stride = dim_t{1} << 20;

// Yields the address of each lane's element. Lanes are asked for in order.
using Addresses = std::function<Memory(std::size_t)>;

dim_t as_dim(std::size_t n) { return static_cast<dim_t>(n); }
bool is_narrow(Storage storage) { return size_of(storage) < 4; }
std::size_t lanes_per_part(Storage storage) { return size_of(storage) == 8 ? 4 : group_lanes; }

Opcode extension(Storage narrow) {
  switch (narrow) {
    case Storage::i8: return kIdVpmovsxbd;
    case Storage::u8: return kIdVpmovzxbd;
    case Storage::i16: return kIdVpmovsxwd;
    default: return kIdVpmovzxwd;
  }
}

Reg extend(Machine& m, Storage narrow, Reg packed) {
  return m.emit({.xmm = xmm_first, .opcode = extension(narrow), .in = {packed, no_reg, no_reg}});
}

// The element in every lane of its own size.
Reg repeat_element(Machine& m, Storage storage, Memory from) {
  constexpr std::array opcodes{kIdVpbroadcastb, kIdVpbroadcastw, kIdVbroadcastss, kIdVbroadcastsd};
  return m.load(opcodes[static_cast<std::size_t>(shift_of(storage))], from);
}

// Broadcasts and blends take fewer micro-operations than the gather instructions.
Reg load_separately(Machine& m, Storage storage, const Addresses& address, std::size_t part) {
  const std::size_t lanes = lanes_per_part(storage);
  Reg result = repeat_element(m, storage, address(part * lanes));
  for (std::size_t lane = 1; lane < lanes; ++lane) {
    const Memory from = address(part * lanes + lane);
    if (is_narrow(storage)) {
      result = m.emit({.xmm = xmm_all,
                       .opcode = size_of(storage) == 1 ? kIdVpinsrb : kIdVpinsrw,
                       .in = {result, no_reg, no_reg},
                       .memory = from,
                       .immediate = as_dim(lane)});
    } else {
      const Opcode blend = lanes == group_lanes ? kIdVblendps : kIdVblendpd;
      result = m.op(blend, result, repeat_element(m, storage, from), 1 << lane);
    }
  }
  return is_narrow(storage) ? extend(m, storage, result) : result;
}

void store_separately(Machine& m, Storage storage, const Addresses& address, std::size_t part,
                      Reg value) {
  const std::size_t lanes = lanes_per_part(storage);
  const std::size_t per_half = lanes / 2;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const Reg half = m.half(value, lane / per_half);
    store_lane(m, storage, address(part * lanes + lane), half, lane % per_half);
  }
}

// The low bytes of eight lanes, side by side.
Reg pack(Machine& m, Storage narrow, Reg value) {
  const bool bytes = size_of(narrow) == 1;
  const Words order = bytes ? Words{0x0C080400, 0, 0, 0, 0x0C080400, 0, 0, 0}
                            : Words{0x05040100, 0x0D0C0908, 0, 0, 0x05040100, 0x0D0C0908, 0, 0};
  const Reg halves = m.op(kIdVpshufb, value, m.constant(order));
  return m.emit({.xmm = xmm_all,
                 .opcode = bytes ? kIdVpunpckldq : kIdVpunpcklqdq,
                 .in = {halves, m.half(halves, 1), no_reg}});
}

Reg reversed(Machine& m, Storage storage, Reg value) {
  if (size_of(storage) == 8) return m.with_immediate(kIdVpermpd, value, 0b00'01'10'11);
  return m.op(kIdVpermps, m.constant({7, 6, 5, 4, 3, 2, 1, 0}), value);
}

// Unpacking and shuffling work within halves of a register. This order of its quarters undoes that.
Reg crossed(Machine& m, Reg value) { return m.with_immediate(kIdVpermpd, value, 0b11'01'10'00); }

// The lanes of two registers in turn.
std::array<Reg, 2> zipped(Machine& m, Storage storage, Reg a, Reg b) {
  const bool is_wide = size_of(storage) == 8;
  const Reg first = crossed(m, a), second = crossed(m, b);
  return {m.op(is_wide ? kIdVunpcklpd : kIdVunpcklps, first, second),
          m.op(is_wide ? kIdVunpckhpd : kIdVunpckhps, first, second)};
}

// Every other lane of two registers, starting with lane 0 or 1 of each.
Reg unzipped(Machine& m, Storage storage, std::array<Reg, 2> both, std::array<int, 2> starts) {
  const int order = size_of(storage) == 8
                        ? starts[0] * 0b0101 + starts[1] * 0b1010
                        : 0b1000'1000 + starts[0] * 0b0101 + starts[1] * 0b0101'0000;
  return crossed(m, m.op(size_of(storage) == 8 ? kIdVshufpd : kIdVshufps, both[0], both[1], order));
}

// Elements from `base`, at indices that are `index_bytes` wide.
Parts load_indexed(Machine& m, Storage storage, Reg base, const Parts& indices, int index_bytes,
                   std::size_t groups) {
  const auto per_part = static_cast<std::size_t>(vector_bytes / index_bytes);
  const Addresses address = [&](std::size_t lane) {
    const Memory slot = scratch_slot(ScratchSlot::first);
    if (lane % per_part == 0) m.store(kIdVmovaps, slot, indices[lane / per_part]);
    const Reg index = m.load_scalar(index_bytes == 8 ? kIdMov : kIdMovsxd,
                                    slot + as_dim(lane % per_part) * index_bytes);
    return at(base, index, shift_of(storage));
  };
  Parts result;
  for (std::size_t part = 0; part < groups * group_lanes / lanes_per_part(storage); ++part) {
    result.push_back(load_separately(m, storage, address, part));
  }
  return result;
}

// The low (0) or high (1) words of the entries of a table of at most 16.
Reg permute(Machine& m, std::span<const std::uint64_t> table, int word, Reg index) {
  const auto eight_from = [&](std::size_t first, std::size_t period) {
    Words words{};
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::size_t entry = std::min(first + i % period, table.size() - 1);
      words[i] = static_cast<std::uint32_t>(table[entry] >> (32 * word));
    }
    return m.constant(words);
  };
  if (table.size() <= 4) return m.op(kIdVpermilps, eight_from(0, 4), index);
  const Reg low = m.op(kIdVpermps, index, eight_from(0, 8));
  if (table.size() <= 8) return low;
  const Reg high = m.op(kIdVpermps, index, eight_from(8, 8));
  return select(m, m.op(kIdVpcmpgtd, index, m.splat32(7)), high, low);
}

}  // namespace

int shift_of(Storage storage) { return std::countr_zero(static_cast<unsigned>(size_of(storage))); }

Reg load_uniform(Machine& m, Storage storage, Memory from) {
  const Reg repeated = repeat_element(m, storage, from);
  return is_narrow(storage) ? extend(m, storage, repeated) : repeated;
}

void store_lane(Machine& m, Storage storage, Memory to, Reg value, std::size_t lane) {
  constexpr std::array extract{kIdVpextrb, kIdVpextrw, kIdVpextrd, kIdVpextrq};
  const std::size_t lanes = lanes_per_part(storage);
  if (lane == 0 && !is_narrow(storage))
    return m.store(lanes == group_lanes ? kIdVmovd : kIdVmovq, to, value, xmm_first);
  m.effect({.xmm = xmm_first,
            .opcode = extract[static_cast<std::size_t>(shift_of(storage))],
            .in = {value, no_reg, no_reg},
            .memory = to,
            .immediate = as_dim(lane * (vector_bytes / lanes)) / size_of(storage)});
}

Parts gather(Machine& m, Storage storage, Reg base, const Parts& indices, std::size_t groups) {
  return load_indexed(m, storage, base, indices, 8, groups);
}

Parts lookup(Machine& m, Type type, std::span<const std::uint64_t> table,
             std::optional<Memory>& stored, const Parts& indices) {
  if (table.size() > (is_wide(type) ? 8U : 16U)) {
    if (!stored) {
      std::vector<std::uint32_t> words;
      for (const std::uint64_t entry : table) {
        words.push_back(static_cast<std::uint32_t>(entry));
        if (is_wide(type)) words.push_back(static_cast<std::uint32_t>(entry >> 32));
      }
      stored = m.pooled(words);
    }
    return load_indexed(m, natural_storage(type), m.address_of(*stored), indices, 4,
                        indices.size());
  }
  Parts result;
  for (std::size_t group = 0; group < indices.size(); ++group) {
    if (!is_wide(type)) {
      result.push_back(permute(m, table, 0, indices[group]));
      continue;
    }
    // Unpacking works within halves, so the indices are first put in the order that it undoes.
    const Reg index = m.shared(
        {.opcode = kIdVpermpd, .in = {indices[group], no_reg, no_reg}, .immediate = 0b11'01'10'00});
    const Reg low = permute(m, table, 0, index);
    const Reg high = permute(m, table, 1, index);
    result.push_back(m.op(kIdVunpcklps, low, high));
    result.push_back(m.op(kIdVunpckhps, low, high));
  }
  return result;
}

Trip Trip::partial(Machine& m, Reg first, Reg count) {
  Trip trip(m, first, 1);
  const Reg ascending = m.constant({0, 1, 2, 3, 4, 5, 6, 7});
  const Reg counts = m.with_immediate(kIdVpshufd, m.broadcast(count), 0);
  trip.existing_ = m.op(kIdVpcmpgtd, counts, ascending);
  trip.lane_numbers_ = m.op(kIdVpand, trip.existing_, ascending);
  m.store(kIdVmovaps, scratch_slot(ScratchSlot::lane_numbers), trip.lane_numbers_);
  return trip;
}

Reg Trip::existing(Storage storage, std::size_t part) {
  return size_of(storage) == 8 ? widen(m_, Type::i32, Type::i64, existing_, part) : existing_;
}

std::size_t Trip::parts_of(Storage storage) const {
  return groups_ * group_lanes / lanes_per_part(storage);
}

// The bytes of memory that one register of lanes stands for.
dim_t Trip::part_bytes(Storage storage) const {
  return as_dim(lanes_per_part(storage)) * size_of(storage) * (m_.is_wide() ? 2 : 1);
}

Parts Trip::lanes() {
  const Reg first = m_.broadcast(first_);
  Parts result;
  for (std::uint32_t part = 0; part < 2 * groups_; ++part) {
    const std::uint32_t n = 4 * part;
    const Reg offsets = is_partial() ? widen(m_, Type::i32, Type::i64, lane_numbers_, part)
                                     : m_.constant({n, 0, n + 1, 0, n + 2, 0, n + 3, 0});
    result.push_back(m_.op(kIdVpaddq, first, offsets));
  }
  return result;
}

Addresses Trip::addresses(const Elements& elements) {
  const auto known = m_[elements.stride].known;
  const dim_t size = size_of(elements.storage);
  if (is_partial()) {
    return [this, elements, base = m_.address_of(elements.first)](std::size_t lane) {
      if (lane == 0) return at(base);
      const Reg number =
          m_.load_scalar(kIdMovsxd, scratch_slot(ScratchSlot::lane_numbers) + as_dim(lane) * 4);
      return at(base, m_.scalar(kIdImul, number, elements.stride), shift_of(elements.storage));
    };
  }
  if (known && *known >= -largest_folded_stride && *known <= largest_folded_stride) {
    return [first = elements.first, step = *known * size](std::size_t lane) {
      return first + as_dim(lane) * step;
    };
  }
  return [this, pair = m_.address_of(elements.first),
          step = m_.scalar(kIdImul, elements.stride, m_.number(size))](std::size_t lane) mutable {
    if (lane % 2 == 1) return at(pair, step);
    if (lane != 0) pair = m_.load_scalar(kIdLea, at(pair, step, 1));
    return at(pair);
  };
}

Reg Trip::load_adjacent(Storage storage, Memory first, std::size_t part) {
  const Memory from = first + as_dim(part) * part_bytes(storage);
  if (!is_partial()) return m_.load(is_narrow(storage) ? extension(storage) : kIdVmovups, from);
  const Reg mask = existing(storage, part);
  const Reg some = m_.emit({.opcode = kIdVmaskmovps, .in = {mask, no_reg, no_reg}, .memory = from});
  return select(m_, mask, some, repeat_element(m_, storage, first));
}

// A load of stride 2. Without a partner, it may read nothing past its last element.
Reg Trip::load_alternate(Storage storage, Memory first, std::size_t part, ir::Half half) {
  const int start = half == ir::Half::second ? 1 : 0;
  const Memory run = first + (2 * as_dim(part) * vector_bytes - start * size_of(storage));
  if (is_partial()) {
    const Reg mask = existing(storage, part);
    std::array<Reg, 2> both = zipped(m_, storage, mask, mask);
    for (std::size_t i = 0; i < both.size(); ++i) {
      both[i] = m_.emit({.opcode = kIdVmaskmovps,
                         .in = {both[i], no_reg, no_reg},
                         .memory = run + as_dim(i) * vector_bytes});
    }
    return select(m_, mask, unzipped(m_, storage, both, {start, start}),
                  repeat_element(m_, storage, first));
  }
  const int back = half == ir::Half::neither ? 1 : 0;
  return unzipped(m_, storage,
                  {m_.load(kIdVmovups, run),
                   m_.load(kIdVmovups, run + (vector_bytes - back * size_of(storage)))},
                  {start, start + back});
}

Parts Trip::load(const Elements& from, ir::Half half) {
  const Storage storage = from.storage;
  const auto stride = m_[from.stride].known;
  Parts result;
  if (stride == 1 && !(is_partial() && is_narrow(storage))) {
    for (std::size_t part = 0; part < parts_of(storage); ++part) {
      result.push_back(load_adjacent(storage, from.first, part));
    }
  } else if (stride == 2 && !is_narrow(storage) && (half != ir::Half::neither || !is_partial())) {
    for (std::size_t part = 0; part < parts_of(storage); ++part) {
      result.push_back(load_alternate(storage, from.first, part, half));
    }
  } else if (stride == -1 && !is_partial()) {
    for (std::size_t part = 0; part < parts_of(storage); ++part) {
      const Memory lowest =
          from.first + (size_of(storage) - as_dim(part + 1) * part_bytes(storage));
      result.push_back(reversed(m_, storage, load_adjacent(storage, lowest, 0)));
    }
  } else {
    const Addresses address = addresses(from);
    for (std::size_t part = 0; part < parts_of(storage); ++part) {
      result.push_back(load_separately(m_, storage, address, part));
    }
  }
  return result;
}

void Trip::store_adjacent(Storage storage, Memory first, std::size_t part, Reg value) {
  const Memory to = first + as_dim(part) * part_bytes(storage);
  if (is_partial()) {
    m_.effect(
        {.opcode = kIdVmaskmovps, .in = {existing(storage, part), value, no_reg}, .memory = to});
  } else if (is_narrow(storage)) {
    m_.store(size_of(storage) == 1 ? kIdVmovq : kIdVmovups, to, pack(m_, storage, value),
             xmm_first);
  } else {
    m_.store(kIdVmovups, to, value);
  }
}

// Non-temporal stores need alignment, which the peeled lanes bring about for only one output.
void Trip::stream(Memory first, std::span<const Reg> values) {
  const auto store_all = [&](Opcode opcode) {
    for (std::size_t i = 0; i < values.size(); ++i)
      m_.store(opcode, first + as_dim(i) * vector_bytes, values[i]);
  };
  const Label aligned = m_.new_label();
  const Label done = m_.new_label();
  m_.compare(kIdTest, m_.address_of(first), m_.number(vector_bytes - 1));
  m_.jump(kIdJz, aligned);
  store_all(kIdVmovups);
  m_.jump(kIdJmp, done);
  m_.bind(aligned);
  store_all(kIdVmovntps);
  m_.bind(done);
}

void Trip::store(const Elements& to, const Parts& value, bool streaming) {
  const Storage storage = to.storage;
  const std::size_t parts = parts_of(storage);
  if (m_[to.stride].known != 1 || (is_partial() && is_narrow(storage))) {
    const Addresses address = addresses(to);
    for (std::size_t part = 0; part < parts; ++part) {
      store_separately(m_, storage, address, part, value[part]);
    }
  } else if (streaming && !is_partial() && !is_narrow(storage)) {
    std::vector<Reg> values(parts);
    for (std::size_t part = 0; part < parts; ++part) values[part] = value[part];
    stream(to.first, values);
  } else {
    for (std::size_t part = 0; part < parts; ++part) {
      store_adjacent(storage, to.first, part, value[part]);
    }
  }
}

void Trip::store_interleaved(const Elements& to, const Parts& first, const Parts& second,
                             bool streaming) {
  const Storage storage = to.storage;
  for (std::size_t part = 0; part < parts_of(storage); ++part) {
    const Memory run = to.first + 2 * as_dim(part) * vector_bytes;
    const std::array<Reg, 2> values = zipped(m_, storage, first[part], second[part]);
    if (is_partial()) {
      const Reg mask = existing(storage, part);
      const std::array<Reg, 2> masks = zipped(m_, storage, mask, mask);
      for (std::size_t i = 0; i < masks.size(); ++i) {
        m_.effect({.opcode = kIdVmaskmovps,
                   .in = {masks[i], values[i], no_reg},
                   .memory = run + as_dim(i) * vector_bytes});
      }
    } else if (streaming) {
      stream(run, values);
    } else {
      m_.store(kIdVmovups, run, values[0]);
      m_.store(kIdVmovups, run + vector_bytes, values[1]);
    }
  }
}

void Trip::prefetch(const Elements& soon) {
  if (is_partial()) return;
  const std::size_t lanes = groups_ * lanes_per_group(m_.is_wide());
  std::size_t per_line = 1;
  if (const auto stride = m_[soon.stride].known; stride && *stride >= -1 && *stride < cache_line) {
    const dim_t step = std::clamp(std::abs(*stride) * size_of(soon.storage), dim_t{1}, cache_line);
    per_line = static_cast<std::size_t>(cache_line / step);
  }
  const Addresses address = addresses(soon);
  // The processor brings a run of lanes from the second level to the first by itself.
  const dim_t gap = m_[soon.stride].known.value_or(0);
  const auto opcode = gap == 1 || gap == 2 ? kIdPrefetcht1 : kIdPrefetcht0;
  for (std::size_t lane = 0; lane < lanes; lane += per_line) {
    m_.effect({.opcode = opcode, .memory = address(lane)});
  }
}

}  // namespace ingot::x86
