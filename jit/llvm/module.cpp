// The module's entry point: chooses a processor, runs LLVM's passes and links the result.
#include "jit/llvm/module.hpp"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include <map>

#include "ingot/export.hpp"
#include "jit/ir/scalar.hpp"
#include "jit/llvm/link.hpp"
#include "jit/llvm/translate.hpp"

namespace ingot::orc {
namespace {

using llvm::orc::JITTargetMachineBuilder;

constexpr Target avx2_target{.register_bits = 256,
                             .registers = 16,
                             .masked_accesses = true,
                             .wide_conversions = false,
                             .x86 = true};
constexpr Target avx512_target{.register_bits = 512,
                               .predicates = true,
                               .masked_accesses = true,
                               .narrowing_conversions = true,
                               .x86 = true};

JITTargetMachineBuilder builder_for(Machine machine) {
  // Naming any other target would keep the module from loading with a libLLVM that lacks it, and an
  // OpenCL driver may have brought one under the same name.
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  if (machine < Machine::avx2) return value_of(JITTargetMachineBuilder::detectHost());
  const bool arm = machine == Machine::neon;
  return JITTargetMachineBuilder(llvm::Triple(arm ? "aarch64-linux-gnu" : "x86_64-pc-linux-gnu"))
      .setCPU(arm                        ? "generic"
              : machine == Machine::avx2 ? "x86-64-v3"
                                         : "x86-64-v4");
}

llvm::TargetMachine& target_machine(Machine machine) {
  // Never destroyed, like everything that a compilation during exit could touch.
  static auto* const made = new std::map<Machine, std::unique_ptr<llvm::TargetMachine>>;
  std::unique_ptr<llvm::TargetMachine>& slot = (*made)[machine];
  if (!slot) {
    JITTargetMachineBuilder builder = builder_for(machine);
    builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    slot = value_of(builder.createTargetMachine());
  }
  return *slot;
}

Target describe(Machine machine, const llvm::TargetMachine& processor) {
  const auto has = [&](const char* features) {
    return processor.getMCSubtargetInfo()->checkFeatures(features);
  };
  const bool x86 = processor.getTargetTriple().isX86();
  if (x86 && !has("+fma")) throw std::runtime_error("this processor has no fused multiply-add");
  if (!x86 || !has("+avx2") || machine == Machine::host_like_neon) return {};
  const bool wide = has("+avx512f,+avx512bw,+avx512dq,+avx512vl");
  Target target = wide || machine == Machine::host_like_avx512 ? avx512_target : avx2_target;
  target.x86 = machine != Machine::host_like_avx512;
  target.separate_adders = processor.getTargetCPU().starts_with("znver");
  return target;
}

// LLVM's usual sequence without its scheduler, which would save a register or two by undoing the
// interleaving of vectors, at up to twice the run time.
llvm::MachineModuleInfo& add_code_generation(llvm::legacy::PassManager& passes,
                                             llvm::TargetMachine& processor,
                                             llvm::raw_pwrite_stream& out,
                                             llvm::CodeGenFileType kind) {
  auto& generator = static_cast<llvm::LLVMTargetMachine&>(processor);
  llvm::TargetPassConfig* config = generator.createPassConfig(passes);
  auto* state = new llvm::MachineModuleInfoWrapperPass(&generator);
  passes.add(config);
  passes.add(state);
  config->setDisableVerify(true);
  config->disablePass(&llvm::MachineSchedulerID);
  if (!config->addISelPasses()) {
    config->addMachinePasses();
    config->setInitialized();
    if (!generator.addAsmPrinter(passes, out, nullptr, kind, state->getMMI().getContext()))
      return state->getMMI();
  }
  throw std::runtime_error("LLVM cannot generate code for this processor");
}

struct Generated {
  llvm::SmallVector<char, 0> output;
  FrameBytes frame_bytes = 0;
};

// The translation is already vector code, so it needs only tidying before instruction selection.
Generated generate(const ir::Program& routine, Machine machine, llvm::CodeGenFileType kind) {
  llvm::TargetMachine& processor = target_machine(machine);
  const Target target = describe(machine, processor);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("routine", context);
  module.setTargetTriple(processor.getTargetTriple().str());
  module.setDataLayout(processor.createDataLayout());

  llvm::Function* function = translate(routine, target, module);
  function->setDoesNotThrow();
  function->addFnAttr("no-builtins");
  function->addFnAttr("no-jump-tables", "true");
  function->addFnAttr("prefer-vector-width", std::to_string(target.register_bits));
  if (target.x86 && as_scalar(routine)) {
    // A select takes twice as long through a mask register.
    std::string features = processor.getTargetFeatureString().str() + ",-avx512f";
    // Zen divides small numbers quickly without a branch, which would often be mispredicted.
    if (processor.getTargetCPU().starts_with("znver")) features += ",-idivq-to-divl";
    function->addFnAttr("target-features", features);
  }
  std::string fault;
  if (llvm::raw_string_ostream out(fault); llvm::verifyFunction(*function, &out)) {
    throw std::runtime_error(fault);
  }

  Generated result;
  llvm::raw_svector_ostream stream(result.output);
  llvm::legacy::PassManager passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(processor.getTargetIRAnalysis()));
  passes.add(llvm::createPromoteMemoryToRegisterPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createLICMPass());
  const llvm::MachineModuleInfo& code = add_code_generation(passes, processor, stream, kind);
  passes.run(module);
  result.frame_bytes = code.getMachineFunction(*function)->getFrameInfo().getStackSize();
  return result;
}

std::string compile(const ir::Program& routine, Machine machine, std::string* assembly) {
  if (assembly != nullptr) {
    const auto text = generate(routine, machine, llvm::CodeGenFileType::AssemblyFile).output;
    assembly->assign(text.begin(), text.end());
  }
  const auto [object, frame_bytes] = generate(routine, machine, llvm::CodeGenFileType::ObjectFile);
  return link(llvm::MemoryBuffer::getMemBufferCopy({object.data(), object.size()}))
      .append(reinterpret_cast<const char*>(&frame_bytes), sizeof frame_bytes);
}

const char* library_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&LLVMGetVersion), &library);
  return library.dli_fname;
}

}  // namespace
}  // namespace ingot::orc

extern "C" INGOT_API const ingot::orc::Module ingot_llvm_module{ingot::orc::compile,
                                                                ingot::orc::library_path()};
