#include "runtime/ops/apply.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"
#include "jit/support/small_buffer.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/promotion.hpp"

namespace ingot::ops {
namespace {

using detail::Internals;

DType with_weak(DType strong, DType weak) {
  if (is_complex(strong)) return strong;
  if (is_complex(weak)) return is_floating(strong) ? complex_type(strong) : c128;
  if (is_floating(weak)) return is_floating(strong) ? strong : f64;
  return strong == boolean ? weak : strong;
}

DType within(std::string_view operation, Domain domain, DType dtype) {
  const bool is_inexact = is_floating(dtype) || is_complex(dtype);
  if (is_inexact && (domain == Domain::bitwise || domain == Domain::integer)) {
    reject(operation, "expected integers or booleans, but the operands promote to {}", dtype);
  }
  if (domain == Domain::floating) return is_inexact ? dtype : f64;
  if (dtype != boolean) return dtype;
  if (domain == Domain::numeric) {
    reject(operation, "expected numbers, got boolean; use the logical operators or astype");
  }
  return domain == Domain::counting || domain == Domain::integer ? i8 : dtype;
}

const graph::Operation& complex_form(const graph::Operation& operation, DType dtype) {
  if (operation.complex == nullptr) refuse_complex(operation.name, dtype);
  return *operation.complex;
}

template <class Operands, class OperandOf, class TypeOf>
Array apply_to(const graph::Operation& operation, DType result, const Operands& operands,
               OperandOf operand_of, TypeOf type_of) {
  SmallBuffer<Array, graph::max_operands> arrays(operands.size());
  std::optional<Shape> shape;
  std::optional<Device> device;
  std::size_t i = 0;
  for (const auto& each : operands) {
    Array& array = arrays[i++];
    const Operand& x = operand_of(each);
    if (scalar_of(x)) continue;
    array = array_of(x);
    const graph::Node& node = graph::node_of(array);
    if (!shape) shape = node.shape;
    if (*shape != node.shape) shape = broadcast_shapes(operation.name, *shape, node.shape);
    device = node.device;
  }
  if (!shape) {
    shape.emplace();
    device = default_device();
  }
  i = 0;
  for (const auto& each : operands) {
    Array& array = arrays[i++];
    const Operand& x = operand_of(each);
    const graph::Node& node = graph::node_of(array);
    if (!scalar_of(x) && node.dtype == type_of(each) && node.shape == *shape) continue;
    array =
        conform(operation.name, scalar_of(x) ? x : Operand(array), type_of(each), *shape, *device);
  }
  return nodes::elementwise(operation, result, arrays.span());
}

// In the usual case, floating arrays of one type and shape meet real numbers, and nothing needs to
// be promoted or broadcast. This is then the node of one of the arrays.
const graph::Node* model_for(std::initializer_list<Operand> operands) {
  const graph::Node* model = nullptr;
  for (const Operand& x : operands) {
    if (Internals::masked(x) != nullptr) return nullptr;
    if (Internals::array(x) == nullptr) {
      if (is_complex(Internals::scalar(x).dtype())) return nullptr;
      continue;
    }
    const graph::Node& node = graph::node_of(*Internals::array(x));
    if (model != nullptr && (node.dtype != model->dtype || node.shape != model->shape))
      return nullptr;
    model = &node;
  }
  return model != nullptr && is_floating(model->dtype) ? model : nullptr;
}

Array apply_like(const graph::Node& model, const graph::Operation& operation, DType result,
                 std::initializer_list<Operand> operands) {
  const auto is_number = [](const Operand& x) { return Internals::array(x) == nullptr; };
  SmallBuffer<Array, graph::max_operands> constants(
      as_size(std::ranges::count_if(operands, is_number)));
  Array* next_constant = constants.data();
  std::array<graph::Node*, graph::max_operands> inputs;
  std::size_t count = 0;
  for (const Operand& x : operands) {
    const Array* array = Internals::array(x);
    if (array == nullptr) {
      *next_constant =
          graph::constant(Internals::scalar(x), model.shape, model.dtype, model.device);
      array = next_constant++;
    }
    inputs[count++] = &graph::node_of(*array);
  }
  Array made = graph::elementwise(operation, result, std::span(inputs.data(), count));
  nodes::admit(graph::node_of(made));
  return made;
}

}  // namespace

std::optional<Scalar> scalar_of(const Operand& x) {
  if (Internals::array(x) != nullptr || Internals::masked(x) != nullptr) return std::nullopt;
  return Internals::scalar(x);
}

Array array_of(const Operand& x) {
  return Internals::array(x) != nullptr ? *Internals::array(x) : Array(*Internals::masked(x));
}

DType dtype_of_operand(const Operand& x) {
  if (const Array* array = Internals::array(x)) return graph::node_of(*array).dtype;
  const Masked* masked = Internals::masked(x);
  return masked != nullptr ? masked->dtype() : Internals::scalar(x).dtype();
}

DType promote(std::string_view operation, Domain domain, std::initializer_list<Operand> operands) {
  Promotion strong;
  DType weak = boolean;
  for (const Operand& x : operands) {
    const DType dtype = dtype_of_operand(x);
    if (scalar_of(x)) {
      weak = common_scalar_type(weak, dtype);
    } else {
      strong.add(dtype);
    }
  }
  return within(operation, domain, strong.empty() ? weak : with_weak(strong.result(), weak));
}

Array conform(std::string_view operation, const Operand& x, DType dtype, const Shape& shape,
              Device device) {
  require_convertible(operation, dtype_of_operand(x), dtype);
  const auto scalar = scalar_of(x);
  if (!scalar) return broadcast(operation, array_of(x).astype(dtype), shape);
  if (is_integer(scalar->dtype()) && is_integer(dtype) && !fits(*scalar, dtype)) {
    reject(operation, "the integer {} is out of range for {}", *scalar, dtype);
  }
  return graph::constant(*scalar, shape, dtype, device);
}

Array apply_typed(const graph::Operation& operation, DType result,
                  std::initializer_list<Typed> operands) {
  const Typed* const complex = std::ranges::find_if(operands, is_complex, &Typed::dtype);
  return apply_to(complex != operands.end() ? complex_form(operation, complex->dtype) : operation,
                  result, operands, std::mem_fn(&Typed::operand), std::mem_fn(&Typed::dtype));
}

Array apply(const graph::Operation& operation, Domain domain,
            std::initializer_list<Operand> operands, std::optional<DType> result) {
  if (const graph::Node* const model = model_for(operands);
      model != nullptr && within(operation.name, domain, model->dtype) == model->dtype) {
    return apply_like(*model, operation, result.value_or(model->dtype), operands);
  }
  const DType dtype = promote(operation.name, domain, operands);
  const graph::Operation& form = is_complex(dtype) ? complex_form(operation, dtype) : operation;
  return apply_to(form, result.value_or(form.gives_real ? real_type(dtype) : dtype), operands,
                  std::identity{}, [dtype](const Operand&) { return dtype; });
}

}  // namespace ingot::ops
