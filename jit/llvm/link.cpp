#include "jit/llvm/link.hpp"

#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include "jit/llvm/translate.hpp"

namespace ingot::orc {
namespace {

namespace jitlink = llvm::jitlink;
using llvm::orc::MaterializationResponsibility;
using llvm::orc::ObjectLinkingLayer;
using llvm::orc::ResourceKey;

// With one protection, code and constants are packed together. ORC's own copy is never run.
llvm::Error merge_segments(jitlink::LinkGraph& graph) {
  for (jitlink::Section& section : graph.sections()) section.setMemProt(llvm::orc::MemProt::Read);
  return llvm::Error::success();
}

llvm::Error copy_image(jitlink::LinkGraph& graph, std::string& image) {
  llvm::orc::ExecutorAddr start;
  for (const jitlink::Symbol* symbol : graph.defined_symbols()) {
    if (symbol->getName() == entry_name) start = symbol->getAddress();
  }
  for (const jitlink::Block* block : graph.blocks()) {
    if (block->getSection().getMemLifetime() != llvm::orc::MemLifetime::Standard) continue;
    if (block->getSize() == 0) continue;
    const bool absolute = llvm::any_of(block->edges(), [&](const jitlink::Edge& edge) {
      return llvm::StringRef(graph.getEdgeKindName(edge.getKind())).starts_with("Pointer");
    });
    if (absolute || block->isZeroFill() || block->getAddress() < start) {
      return llvm::createStringError("the code cannot be moved");
    }
    const std::size_t offset = block->getAddress() - start;
    image.resize(std::max(image.size(), offset + block->getSize()));
    llvm::copy(block->getContent(), image.data() + offset);
  }
  return llvm::Error::success();
}

class ImageTaker final : public ObjectLinkingLayer::Plugin {
 public:
  explicit ImageTaker(std::string& image) : image_(image) {}

  void modifyPassConfig(MaterializationResponsibility& /*unit*/, jitlink::LinkGraph& /*graph*/,
                        jitlink::PassConfiguration& passes) override {
    passes.PostPrunePasses.emplace_back(merge_segments);
    passes.PostFixupPasses.emplace_back([this](auto& graph) { return copy_image(graph, image_); });
  }

  // It keeps nothing for ORC to track.
  llvm::Error notifyFailed(MaterializationResponsibility& /*unit*/) override {
    return llvm::Error::success();
  }
  llvm::Error notifyRemovingResources(llvm::orc::JITDylib& /*library*/,
                                      ResourceKey /*key*/) override {
    return llvm::Error::success();
  }
  void notifyTransferringResources(llvm::orc::JITDylib& /*library*/, ResourceKey /*to*/,
                                   ResourceKey /*from*/) override {}

 private:
  std::string& image_;
};

}  // namespace

std::string link(std::unique_ptr<llvm::MemoryBuffer> object) {
  std::string image;
  std::string failure;
  const auto note = [&](llvm::Error error) { failure += toString(std::move(error)); };
  llvm::orc::ExecutionSession session(value_of(llvm::orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<llvm::orc::InPlaceTaskDispatcher>())));
  session.setErrorReporter(note);
  ObjectLinkingLayer layer(session);
  layer.addPlugin(std::make_shared<ImageTaker>(image));
  // The library sees no symbol of the process, so a call to one fails here.
  llvm::orc::JITDylib& library = session.createBareJITDylib("routine");
  note(layer.add(library, std::move(object)));
  note(session.lookup({&library}, entry_name).takeError());
  note(session.endSession());
  if (!failure.empty()) throw std::runtime_error(failure);
  return image;
}

}  // namespace ingot::orc
