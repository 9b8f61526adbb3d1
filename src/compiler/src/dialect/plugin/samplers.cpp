// clang folds a sampler into each use, and emits no variable for it. A use of an `extern` one is left with the
// address of a symbol that nothing defines. So each sampler that has a symbol becomes a constant with its bits.
#include "parts.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace fabricl {

namespace {

// Has the users of clang's variable make their sampler from `bits`.
void redirectUses(llvm::GlobalVariable *old, llvm::GlobalVariable *bits) {
    llvm::FunctionCallee translate = old->getParent()->getOrInsertFunction(
        "__translate_sampler_initializer", old->getValueType(), bits->getValueType());
    cast<llvm::Function>(translate.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    llvm::convertUsersOfConstantsToInstructions({old});
    for (llvm::Use &use : llvm::make_early_inc_range(old->uses())) {
        auto *user = dyn_cast<llvm::Instruction>(use.getUser());
        if (!user)
            continue;
        llvm::BasicBlock &entry = user->getFunction()->getEntryBlock();
        llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
        builder.SetCurrentDebugLocation(user->getDebugLoc());
        // An object keeps to its own definition, whichever the linker keeps.
        llvm::Value *value = bits->hasInitializer() ? cast<llvm::Value>(bits->getInitializer())
                                                    : builder.CreateLoad(bits->getValueType(), bits);
        llvm::CallInst *sampler = builder.CreateCall(translate, {value});
        sampler->setCallingConv(llvm::CallingConv::SPIR_FUNC);
        if (isa<llvm::CastInst, llvm::LoadInst>(user)) {
            user->replaceAllUsesWith(sampler);
            user->eraseFromParent();
        } else {
            use.set(sampler);
        }
    }
    if (old->use_empty())
        old->eraseFromParent();
}

} // namespace

void defineSamplers(const Unit &unit, llvm::Module &module) {
    llvm::IntegerType *word = llvm::Type::getInt32Ty(module.getContext());
    for (const DeclaratorDecl *symbol : unit.symbols) {
        const auto *variable = dyn_cast<VarDecl>(symbol);
        if (!variable || !variable->getType()->isSamplerT() || !variable->hasLinkage())
            continue;
        llvm::GlobalVariable *old = module.getNamedGlobal(variable->getName());
        const Expr *initial = variable->getAnyInitializer();
        Expr::EvalResult value;
        bool isDefined = initial && initial->IgnoreImpCasts()->EvaluateAsInt(value, unit.context);
        if (old ? old->getValueType() == word : !isDefined || !variable->isExternallyVisible())
            continue;
        auto *bits = new llvm::GlobalVariable(module, word, true, llvm::GlobalValue::ExternalLinkage, nullptr, "",
                                              nullptr, llvm::GlobalValue::NotThreadLocal,
                                              unit.context.getTargetAddressSpace(LangAS::opencl_constant));
        if (isDefined) {
            bits->setInitializer(llvm::ConstantInt::get(word, value.Val.getInt().getZExtValue()));
            // Other compilers let each object define it, as they do if a header has it.
            bits->setLinkage(variable->isExternallyVisible() ? llvm::GlobalValue::WeakAnyLinkage
                                                             : llvm::GlobalValue::InternalLinkage);
        }
        if (old) {
            bits->takeName(old);
            redirectUses(old, bits);
        } else {
            bits->setName(variable->getName());
        }
    }
}

} // namespace fabricl
