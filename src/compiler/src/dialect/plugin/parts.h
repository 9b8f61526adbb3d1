// The parts of the plug-in, in the order in which they meet a piece of source.
#pragma once

#include "lookahead.h"

#include <deque>

namespace fabricl {

// What came of offering a token to one of the parts that translate.
enum class Step { Keep, LookAgain };

// pragmas.cpp: Intel's pragmas, and the statement that each belongs to.
class Pragmas {
public:
    explicit Pragmas(Unit &unit);
    ~Pragmas();
    bool startsAt(const Token &token) const;
    Step attach(Lookahead &ahead);
    // Sees every token that the parser gets.
    void follow(const Token &token);

private:
    class Handler;
    bool startsLoop(const Token &token) const;
    bool endsDoLoop(const Token &token) const;

    Unit &unit;
    std::vector<std::unique_ptr<Handler>> handlers;
    std::deque<Attribute> read;
    int braces = 0;
    std::vector<int> openDoLoops; // the value of `braces` at each
};

// keywords.cpp: the dialect's qualifiers, types and attributes, as tokens that the parser knows.
void translateKeyword(Unit &unit, Lookahead &ahead);

// calls.cpp: calls of Intel's built-in functions, and of the standard's with integers of any width.
Step translateCall(Unit &unit, Lookahead &ahead);

// arguments.cpp: parses and evaluates the arguments, in the present scope. Only Sema's callbacks may call it.
void evaluate(Unit &unit, Attribute &attribute);

// declarations.cpp: gives a declaration its type and annotations, before Sema checks it.
class Declarations {
public:
    explicit Declarations(Unit &unit) : unit(unit) {}
    void apply(Decl *declaration, const Attribute &attribute);
    // Called for every variable and function, after all its attributes.
    void complete(Decl *declaration);
    // Gives variables their address space back, once Sema has seen them without.
    void restoreSpaces();
    void endTopLevel();

private:
    void setWidth(Decl *declaration, const Attribute &attribute);
    void makeChannel(VarDecl *variable);
    void hideSpace(VarDecl *variable);
    void annotate(Decl *subject, const Twine &name, SourceLocation location, std::vector<Expr *> arguments);
    void annotateAll(Decl *subject, const Twine &prefix, const Attributes &attributes);

    Unit &unit;
    std::vector<std::pair<VarDecl *, LangAS>> hidden;
    Attributes forVariables;
};

// uses.cpp: warns of what Intel's compiler does not let a function do with channels and pipes.
void checkUses(Unit &unit, const FunctionDecl *function);

// formats.cpp: while it lives, printf may be given an integer of any width that its conversion holds.
class FormatFilter : public DiagnosticConsumer {
public:
    explicit FormatFilter(DiagnosticsEngine &engine);
    ~FormatFilter() override;

private:
    void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override;

    DiagnosticsEngine &engine;
    DiagnosticConsumer *next;
    std::unique_ptr<DiagnosticConsumer> owned;
    DiagnosticsEngine::Level mismatchLevel;
    bool isDropping = false;
};

// integers.cpp: makes arithmetic on integers of any width behave as hardware does.
void rewriteIntegers(Unit &unit, Decl *declaration);

// metadata.cpp: carries attributes and pragmas through code generation.
class Metadata {
public:
    explicit Metadata(Unit &unit) : unit(unit) {}
    void tag(Decl *declaration);
    void attach(llvm::Module &module);

private:
    void tag(Stmt *&statement, const Attributes &inherited);
    Attributes describe(const Decl *declaration) const;
    void attachToSymbols(llvm::Module &module);
    void attachToVariables(llvm::Module &module);

    Unit &unit;
    std::vector<const DeclaratorDecl *> symbols;
    std::vector<Attributes> variables, loops;
};

// comments.cpp: finds the comments that silence findings.
class Comments : public CommentHandler {
public:
    explicit Comments(Unit &unit) : unit(unit) { unit.preprocessor.addCommentHandler(this); }
    ~Comments() override { unit.preprocessor.removeCommentHandler(this); }
    void attach(llvm::Module &module) const;

private:
    bool HandleComment(Preprocessor &, SourceRange range) override;

    Unit &unit;
    // A place and its list of checks, in turns.
    std::vector<std::string> allowed;
};

// names.cpp: carries the names of variables through code generation.
void tagNames(Unit &unit, Decl *declaration);
void attachNames(llvm::Module &module);

// samplers.cpp: lets one object use the samplers of another.
void defineSamplers(const Unit &unit, llvm::Module &module);

// symbols.cpp: what linking needs to know of functions and variables.
void recordSymbols(const Unit &unit, llvm::Module &module);
void checkStaticChannel(Unit &unit, const VarDecl *variable);

// facts.cpp: what facts.rs reads.
void addSubject(Unit &unit, StringRef kind, const Attributes &attributes);
json::Object facts(Unit &unit);

} // namespace fabricl
