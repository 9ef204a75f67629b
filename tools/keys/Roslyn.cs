// Prints the key of a C# folder for score_edges.py. It needs only the .NET SDK, whose folder is $SDK:
//   cp $SDK/Roslyn/bincore/Microsoft.CodeAnalysis{,.CSharp}.dll $SDK/Roslyn/bincore/csc.runtimeconfig.json .
//   dotnet $SDK/Roslyn/bincore/csc.dll -nullable Roslyn.cs \
//     $(printf -- '-r:%s ' *.dll $SDK/../../packs/*NETCore.App.Ref/*/ref/*/*.dll)
//   dotnet exec --runtimeconfig csc.runtimeconfig.json Roslyn.exe FOLDER [EXTRA.cs...]
// The extra files hold what a build would generate, such as global usings. They are not scored.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var root = Path.GetFullPath(args[0]);
var symbols = new[] { "1_0", "1_1", "2_0", "2_1", "2_2", "3_0", "3_1" }.Select(it => $"NETCOREAPP{it}_OR_GREATER")
    .Concat(Enumerable.Range(5, Environment.Version.Major - 4).Select(it => $"NET{it}_0_OR_GREATER"))
    .Concat(["NET", "NETCOREAPP"]);
var options = new CSharpParseOptions(LanguageVersion.Latest, preprocessorSymbols: symbols);
var corpus = Directory.GetFiles(root, "*.cs", SearchOption.AllDirectories).Order().Select(Parse).ToList();
var framework = Directory.GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location)!, "*.dll");
var compilation = CSharpCompilation.Create(
    "corpus",
    corpus.Concat(args.Skip(1).Select(Parse)),
    framework.Select(path => MetadataReference.CreateFromFile(path)),
    new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true));
foreach (var error in compilation.GetDiagnostics().Where(it => it.Severity == DiagnosticSeverity.Error))
    Console.Error.WriteLine(error);

Console.WriteLine("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line");
foreach (var tree in corpus)
{
    var model = compilation.GetSemanticModel(tree);
    foreach (var row in tree.GetRoot().DescendantNodes().SelectMany(node => Rows(model, node)).Distinct())
        Console.WriteLine(row);
}

SyntaxTree Parse(string path) => CSharpSyntaxTree.ParseText(File.ReadAllText(path), options, path);

string PathOf(SyntaxTree tree) => Path.GetRelativePath(root, tree.FilePath);

int Line(SyntaxTree tree, int offset) => tree.GetText().Lines.IndexOf(offset) + 1;

IEnumerable<string> Rows(SemanticModel model, SyntaxNode call)
{
    var callee = (call as InvocationExpressionSyntax)?.Expression ?? (call as ObjectCreationExpressionSyntax)?.Type;
    if (LastName(callee) is not { } name || model.GetSymbolInfo(call).Symbol is not IMethodSymbol method)
        return [];
    var named = model.GetSymbolInfo(callee!).Symbol;
    ISymbol?[] targets = method.MethodKind switch
    {
        MethodKind.Constructor => [method.ContainingType, method],
        MethodKind.DelegateInvoke when named is not IMethodSymbol => [named],
        _ => [method.ReducedFrom ?? method, method.PartialImplementationPart],
    };
    var tree = call.SyntaxTree;
    var site = $"{PathOf(tree)}\t{Line(tree, name.SpanStart)}\t{name.Identifier.ValueText}";
    return targets.OfType<ISymbol>().SelectMany(Definitions)
        .Select(it => $"{site}\t{it}\t{Line(tree, call.SpanStart)}");
}

SimpleNameSyntax? LastName(SyntaxNode? node) => node switch
{
    MemberAccessExpressionSyntax access => access.Name,
    MemberBindingExpressionSyntax binding => binding.Name,
    QualifiedNameSyntax qualified => qualified.Right,
    _ => node as SimpleNameSyntax,
};

IEnumerable<string> Definitions(ISymbol symbol)
{
    if (symbol is ILocalSymbol or IParameterSymbol || symbol.ContainingAssembly?.Name != "corpus")
        return ["-\t0\t0\t0"];
    if (symbol.IsImplicitlyDeclared)
        return [];
    return symbol.OriginalDefinition.Locations.Where(it => corpus.Contains(it.SourceTree!)).Select(Extent);
}

string Extent(Location name)
{
    var tree = name.SourceTree!;
    var node = tree.GetRoot().FindNode(name.SourceSpan).AncestorsAndSelf()
        .First(it => it is MemberDeclarationSyntax or LocalFunctionStatementSyntax or ParameterSyntax);
    var first = node.GetLeadingTrivia().Where(IsComment).Select(it => it.SpanStart).Append(node.SpanStart).Min();
    return $"{PathOf(tree)}\t{Line(tree, name.SourceSpan.Start)}\t{Line(tree, first)}\t{Line(tree, node.Span.End)}";
}

bool IsComment(SyntaxTrivia trivia) => trivia.Kind().ToString().EndsWith("CommentTrivia");
