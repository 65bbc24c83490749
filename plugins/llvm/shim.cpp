#include "shim.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace
{

struct File {
    llvm::object::OwningBinary<llvm::object::ObjectFile> binary;
    std::unique_ptr<llvm::DWARFContext> dwarf;
};

const char *known(const std::string &text)
{
    return text == llvm::DILineInfo::BadString ? nullptr : text.c_str();
}

} // namespace

const char *sear_llvm_version(void)
{
    return LLVM_VERSION_STRING;
}

/* Not through LLVMSymbolizer, which would look for debug files that sear has not checked. */
void *sear_llvm_open(const char *path)
{
    auto binary = llvm::object::ObjectFile::createObjectFile(path);
    if (!binary) {
        llvm::consumeError(binary.takeError());
        return nullptr;
    }
    auto dwarf = llvm::DWARFContext::create(*binary->getBinary(),
                                            llvm::DWARFContext::ProcessDebugRelocations::Process,
                                            nullptr, "", llvm::consumeError, llvm::consumeError);
    if (!dwarf->getNumCompileUnits())
        return nullptr;
    return new File{std::move(*binary), std::move(dwarf)};
}

void sear_llvm_find(void *file, uint64_t address, sear_llvm_visitor *visit, void *context)
{
    using Wanted = llvm::DILineInfoSpecifier;
    llvm::DIInliningInfo frames = static_cast<File *>(file)->dwarf->getInliningInfoForAddress(
        {address, llvm::object::SectionedAddress::UndefSection},
        Wanted(Wanted::FileLineInfoKind::AbsoluteFilePath, Wanted::FunctionNameKind::LinkageName));
    for (uint32_t i = 0; i < frames.getNumberOfFrames(); i++) {
        const llvm::DILineInfo &frame = frames.getFrame(i);
        visit(context, known(frame.FunctionName), known(frame.FileName), frame.Line);
    }
}

void sear_llvm_close(void *file)
{
    delete static_cast<File *>(file);
}
