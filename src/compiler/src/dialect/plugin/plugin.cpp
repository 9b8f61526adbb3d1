// Joins the parts to clang's hooks:
//
//   the preprocessor's token watcher   Pragmas, translateKeyword, translateCall
//   the attribute MARKER               evaluate, Declarations
//   the end of a declaration           checkUses, rewriteIntegers, Metadata::tag, and then code generation
#include "plugin.h"

#include "parts.h"

#include <llvm/Support/SaveAndRestore.h>

namespace fabricl {

namespace {

class RecordIncludes : public PPCallbacks {
public:
    explicit RecordIncludes(Unit &unit) : unit(unit) {}

private:
    void InclusionDirective(SourceLocation location, const Token &, StringRef name, bool, CharSourceRange,
                            OptionalFileEntryRef, StringRef, StringRef, const Module *, bool,
                            SrcMgr::CharacteristicKind) override {
        const SourceManager &sources = unit.context.getSourceManager();
        if (auto from = sources.getFileEntryRefForID(sources.getFileID(sources.getExpansionLoc(location))))
            unit.includes.push_back(
                json::Object{{"from", json::fixUTF8(from->getName())}, {"name", json::fixUTF8(name)}});
    }

    Unit &unit;
};

// clang's own header comes before the prelude. It has no dialect, and far more tokens than a small kernel.
class AfterPrelude : public PPCallbacks {
public:
    AfterPrelude(Preprocessor &preprocessor, std::function<void()> start) : preprocessor(preprocessor), start(start) {}

private:
    void FileChanged(SourceLocation, FileChangeReason reason, SrcMgr::CharacteristicKind, FileID) override {
        if (start && reason == ExitFile && preprocessor.isMacroDefined(PRELUDE_MACRO))
            std::exchange(start, nullptr)();
    }

    Preprocessor &preprocessor;
    std::function<void()> start;
};

class Plugin {
public:
    Plugin(const Settings &settings, Parser &parser) : unit(settings, parser) {}

    json::Object parse(CodeGenerator &generator);
    void onDeclaration(Decl *declaration, const ParsedAttr &marker);
    void onStatement(const Stmt *statement, const ParsedAttr &marker);

private:
    void onToken(Token &token);
    void watchTokens();
    void watchDeclarations();
    void finish(Decl *declaration);
    const Attributes &evaluated(const ParsedAttr &marker);

    Unit unit;
    Pragmas pragmas{unit};
    Declarations declarations{unit};
    Metadata metadata{unit};
    Comments comments{unit};
    ParsedAttributes everyDeclaration{unit.parser.getAttrFactory()};
    bool isWatching = false, isTranslating = false;
};

// clang has one list of attributes for the whole process.
thread_local Plugin *active;

struct Marker : ParsedAttrInfo {
    Marker() {
        static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, MARKER}, {ParsedAttr::AS_C23, MARKER}};
        Spellings = spellings;
    }

    AttrHandling handleDeclAttribute(Sema &, Decl *declaration, const ParsedAttr &marker) const override {
        active->onDeclaration(declaration, marker);
        return AttributeApplied;
    }

    // Saying that it does not belong there is how a plug-in keeps an attribute out of the tree.
    bool diagAppertainsToStmt(Sema &, const ParsedAttr &marker, const Stmt *statement) const override {
        active->onStatement(statement, marker);
        return false;
    }
};

ParsedAttrInfoRegistry::Add<Marker> registration(MARKER, "Intel's FPGA dialect");

json::Object Plugin::parse(CodeGenerator &generator) {
    llvm::SaveAndRestore activation(active, this);
    FormatFilter formats(unit.sema.Diags);
    Parser &parser = unit.parser;
    unit.preprocessor.addPPCallbacks(std::make_unique<RecordIncludes>(unit));
    unit.preprocessor.addPPCallbacks(std::make_unique<AfterPrelude>(unit.preprocessor, [this] { watchTokens(); }));
    unit.preprocessor.EnterMainSourceFile();
    parser.Initialize();
    watchDeclarations();

    auto state = Sema::ModuleImportState::NotACXX20Module;
    for (Parser::DeclGroupPtrTy group; parser.getCurToken().isNot(tok::eof);) {
        parser.ParseTopLevelDecl(group, state);
        declarations.endTopLevel();
        if (!group)
            continue;
        if (isWatching)
            for (Decl *declaration : group.get())
                finish(declaration);
        generator.HandleTopLevelDecl(group.get());
    }
    llvm::erase_if(unit.sema.PragmaAttributeStack, [](const auto &pushed) { return pushed.Loc.isInvalid(); });
    unit.sema.ActOnEndOfTranslationUnit();
    for (Decl *declaration : unit.sema.WeakTopLevelDecls())
        generator.HandleTopLevelDecl(DeclGroupRef(declaration));
    generator.HandleTranslationUnit(unit.context);
    unit.preprocessor.setTokenWatcher(nullptr);
    if (llvm::Module *module = generator.GetModule()) {
        metadata.attach(*module);
        comments.attach(*module);
        attachNames(*module);
        defineSamplers(unit, *module);
        recordSymbols(unit, *module);
    }
    return facts(unit);
}

// The watcher is shown the very token that the parser is about to get.
void Plugin::watchTokens() {
    unit.preprocessor.setTokenWatcher([this](const Token &token) { onToken(const_cast<Token &>(token)); });
    isWatching = true;
}

// Puts the marker on every variable and function, as `#pragma clang attribute` would.
void Plugin::watchDeclarations() {
    IdentifierInfo *name = unit.preprocessor.getIdentifierInfo(MARKER);
    ParsedAttr *marker = everyDeclaration.addNew(name, {}, nullptr, {}, nullptr, 0, ParsedAttr::Form::GNU());
    marker->setIsPragmaClangAttribute();
    unit.sema.ActOnPragmaAttributeEmptyPush({}, name);
    unit.sema.PragmaAttributeStack.back().Entries.push_back(
        {{}, marker, {attr::SubjectMatchRule_variable, attr::SubjectMatchRule_function}, true});
}

void Plugin::onToken(Token &token) {
    if (isTranslating)
        return;
    declarations.restoreSpaces();
    if (pragmas.startsAt(token) || !nameOf(token).empty()) {
        llvm::SaveAndRestore translation(isTranslating, true);
        Lookahead ahead(unit.preprocessor, token);
        for (Step step = Step::LookAgain; step == Step::LookAgain;) {
            if (pragmas.startsAt(ahead[0]))
                step = pragmas.attach(ahead);
            else if ((step = translateCall(unit, ahead)) == Step::Keep)
                translateKeyword(unit, ahead);
        }
        token = ahead.release();
    }
    pragmas.follow(token);
    unit.previous = token;
}

const Attributes &Plugin::evaluated(const ParsedAttr &marker) {
    Attributes &attributes = unit.marked[marker.getLoc()];
    for (Attribute &attribute : attributes)
        evaluate(unit, attribute);
    return attributes;
}

void Plugin::onDeclaration(Decl *declaration, const ParsedAttr &marker) {
    if (marker.isPragmaClangAttribute()) {
        unit.sema.PragmaAttributeCurrentTargetDecl = nullptr; // or each diagnostic would mention the pragma
        return declarations.complete(declaration);
    }
    // The parser gives a label the attributes that follow it.
    if (const auto *label = dyn_cast<LabelDecl>(declaration))
        return onStatement(label->getStmt(), marker);
    for (const Attribute &attribute : evaluated(marker))
        declarations.apply(declaration, attribute);
}

void Plugin::onStatement(const Stmt *statement, const ParsedAttr &marker) {
    const Attributes &attributes = evaluated(marker);
    bool arePragmas = !attributes.empty() && attributes[0].isPragma;
    addSubject(unit,
               !arePragmas                                ? "statement"
               : isa_and_nonnull<CompoundStmt>(statement) ? "block"
                                                          : "loop",
               attributes);
}

void Plugin::finish(Decl *declaration) {
    if (unit.sema.Diags.hasUncompilableErrorOccurred())
        return;
    if (const auto *function = dyn_cast<FunctionDecl>(declaration);
        function && function->doesThisDeclarationHaveABody())
        checkUses(unit, function);
    else if (const auto *variable = dyn_cast<VarDecl>(declaration))
        checkStaticChannel(unit, variable);
    rewriteIntegers(unit, declaration);
    metadata.tag(declaration);
    tagNames(unit, declaration);
}

} // namespace

json::Object parseDialect(Sema &sema, CodeGenerator &generator, const json::Object &given) {
    Settings settings(given);
    Parser parser(sema.PP, sema, false);
    return Plugin(settings, parser).parse(generator);
}

} // namespace fabricl
