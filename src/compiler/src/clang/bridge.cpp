// Runs `clang -cc1` inside this process, on texts in memory. bridge.rs is the other half.
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace {

struct Text {
    const char *start;
    size_t length;
    operator llvm::StringRef() const { return {start, length}; }
};

struct File {
    Text path, content;
};

// Receives the product and the diagnostics, which live only for the call.
using Receiver = void (*)(void *user, Text product, Text diagnostics);

// clang's own action for -E can only write to a file.
class Preprocess : public clang::PreprocessorFrontendAction {
    void ExecuteAction() override {
        clang::CompilerInstance &compiler = getCompilerInstance();
        clang::DoPrintPreprocessedInput(compiler.getPreprocessor(), compiler.takeOutputStream().get(),
                                        compiler.getPreprocessorOutputOpts());
    }
};

} // namespace

// `files` hide those on disk. Returns whether the run found no error.
extern "C" bool fabricl_run_clang(const char *const *arguments, size_t argument_count, const File *files,
                                  size_t file_count, Text directory, Receiver receive, void *user) {
    auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const File &file : llvm::ArrayRef(files, file_count))
        memory->addFile(llvm::StringRef(file.path), 0, llvm::MemoryBuffer::getMemBufferCopy(file.content));
    auto system = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::createPhysicalFileSystem());
    system->pushOverlay(memory);
    memory->setCurrentWorkingDirectory(llvm::StringRef(directory));
    system->setCurrentWorkingDirectory(llvm::StringRef(directory));

    llvm::SmallString<0> product, diagnostics;
    llvm::raw_svector_ostream log(diagnostics);
    clang::CompilerInstance compiler;
    auto report_to_log = [&] {
        compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, &compiler.getDiagnosticOpts()));
    };
    report_to_log();
    bool succeeded = clang::CompilerInvocation::CreateFromArgs(
        compiler.getInvocation(), llvm::ArrayRef(arguments, argument_count), compiler.getDiagnostics());
    if (succeeded) {
        // Again, now that the warning options are known.
        report_to_log();
        compiler.createFileManager(system);
        compiler.setVerboseOutputStream(log);
        compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(product));
        if (compiler.getFrontendOpts().ProgramAction == clang::frontend::PrintPreprocessedInput) {
            Preprocess action;
            succeeded = compiler.ExecuteAction(action);
        } else {
            clang::EmitBCAction action;
            succeeded = compiler.ExecuteAction(action);
        }
    }
    receive(user, {product.data(), product.size()}, {diagnostics.data(), diagnostics.size()});
    return succeeded;
}
