// Prints the key of a Java folder for score_edges.py:
//   java Javac.java FOLDER [JAVAC_OPTION...]

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

public class Javac extends TreePathScanner<Void, Void> {
  final Set<String> rows =
      new LinkedHashSet<>(List.of("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line"));
  final Path root;
  final Trees trees;
  final Elements elements;

  Javac(Path root, JavacTask task) {
    this.root = root;
    trees = Trees.instance(task);
    elements = task.getElements();
  }

  public static void main(String[] args) throws Exception {
    var root = Path.of(args[0]).toAbsolutePath().normalize();
    var sources = Files.walk(root).filter(it -> it.toString().matches(".*(?<!module-info)\\.java")).sorted().toList();
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(sources);
    var task = (JavacTask) compiler.getTask(null, null, null, List.of(args).subList(1, args.length), null, files);
    var units = task.parse();
    task.analyze();
    var key = new Javac(root, task);
    units.forEach(unit -> key.scan(unit, null));
    key.rows.forEach(System.out::println);
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    if (element(call.getMethodSelect()) instanceof ExecutableElement method && method.getKind() == ElementKind.METHOD)
      add(call.getMethodSelect(), method, method);
    return super.visitMethodInvocation(call, unused);
  }

  @Override
  public Void visitNewClass(NewClassTree call, Void unused) {
    var name = call.getIdentifier() instanceof ParameterizedTypeTree generic ? generic.getType() : call.getIdentifier();
    if (element(name) instanceof TypeElement type) {
      add(name, type, type);
      // An anonymous class hides which constructor it calls, so any is right.
      var chosen = trees.getElement(getCurrentPath());
      for (var member : type.getEnclosedElements())
        if (member.getKind() == ElementKind.CONSTRUCTOR && (call.getClassBody() != null || member.equals(chosen)))
          add(name, type, member);
    }
    return super.visitNewClass(call, unused);
  }

  Element element(Tree child) {
    return trees.getElement(new TreePath(getCurrentPath(), child));
  }

  void add(Tree name, Element named, Element target) {
    var unit = getCurrentPath().getCompilationUnit();
    // What the compiler makes up has no end.
    var end = trees.getSourcePositions().getEndPosition(unit, name);
    var definition = definition(target, named.getSimpleName());
    if (end < 0 || definition == null) return;
    var start = trees.getSourcePositions().getStartPosition(unit, getCurrentPath().getLeaf());
    rows.add(String.join("\t", path(unit), line(unit, end - 1), named.getSimpleName(), definition, line(unit, start)));
  }

  /** The columns from def_path to def_last, or null if the target is not written anywhere. */
  String definition(Element target, Name name) {
    var at = trees.getPath(target);
    if (trees.getPath(target instanceof TypeElement ? target : target.getEnclosingElement()) == null)
      return "-\t0\t0\t0";
    if (at == null || elements.getOrigin(target) != Elements.Origin.EXPLICIT) return null;
    var unit = at.getCompilationUnit();
    var positions = trees.getSourcePositions();
    var modifiers =
        at.getLeaf() instanceof MethodTree method ? method.getModifiers() : ((ClassTree) at.getLeaf()).getModifiers();
    var start = (int) positions.getStartPosition(unit, at.getLeaf());
    var text = text(unit);
    var after = target instanceof TypeElement ? "\\b" : "\\s*[({]";
    var written = Pattern.compile("\\b" + Pattern.quote(name.toString()) + after).matcher(text);
    if (!written.find((int) Math.max(start, positions.getEndPosition(unit, modifiers)))) return null;
    var first = trees.getDocComment(at) == null ? start : text.lastIndexOf("/**", start);
    var last = positions.getEndPosition(unit, at.getLeaf()) - 1;
    return String.join("\t", path(unit), line(unit, written.start()), line(unit, first), line(unit, last));
  }

  static String text(CompilationUnitTree unit) {
    try {
      return unit.getSourceFile().getCharContent(true).toString();
    } catch (java.io.IOException error) {
      throw new java.io.UncheckedIOException(error);
    }
  }

  String path(CompilationUnitTree unit) {
    return root.relativize(Path.of(unit.getSourceFile().toUri())).toString();
  }

  static String line(CompilationUnitTree unit, long offset) {
    return Long.toString(unit.getLineMap().getLineNumber(offset));
  }
}
