// Prints the key of a Scala folder for score_edges.py. $JARS is the Scala 3 compiler's class path:
//   scalac -cp $JARS -d out Dotty.scala
//   java -cp $JARS:out printKey FOLDER [SCALAC_ARGUMENT...]
// A site is a name with an argument list. Infix calls, patterns and `extends C(…)` are left out.

import dotty.tools.dotc.{CompilationUnit, Compiler, Driver}
import dotty.tools.dotc.ast.{tpd, untpd}
import dotty.tools.dotc.ast.Trees.*
import dotty.tools.dotc.core.Contexts.Context
import dotty.tools.dotc.core.Flags.*
import dotty.tools.dotc.core.StdNames.nme
import dotty.tools.dotc.core.Symbols.*
import dotty.tools.dotc.parsing.Parser
import dotty.tools.dotc.typer.TyperPhase
import dotty.tools.dotc.util.SourceFile
import java.nio.file.{Files, Path}
import scala.collection.mutable
import scala.jdk.CollectionConverters.*

/** A callee as written. Its last name ends at offset `end`. */
case class Site(name: String, end: Int, start: Int)

def sites(parsed: untpd.Tree)(using Context): Seq[Site] =
  val found = mutable.Buffer[Site]()
  def add(callee: untpd.Tree, start: Int): Unit = callee match
    case TypeApply(inner, _)       => add(inner, start)
    case AppliedTypeTree(inner, _) => add(inner, start)
    case Select(New(inner), _)     => add(inner, start)
    case named: untpd.RefTree if named.name != nme.CONSTRUCTOR =>
      found += Site(named.name.toString, named.span.end, start)
    case _ =>
  new untpd.UntypedTreeTraverser:
    def traverse(tree: untpd.Tree)(using Context): Unit = tree match
      case CaseDef(_, guard, body)     => traverse(guard); traverse(body)
      case untpd.PatDef(_, _, _, body) => traverse(body)
      case untpd.GenFrom(_, body, _)   => traverse(body)
      case untpd.GenAlias(_, body)     => traverse(body)
      case TypeDef(_, body: untpd.Template) => members(body)
      case untpd.ModuleDef(_, body)         => members(body)
      case Apply(callee, _) => add(callee, tree.span.start); traverseChildren(tree)
      case _                => traverseChildren(tree)
    def members(body: untpd.Template): Unit =
      (body.constr :: body.body ++ body.parents.flatMap(untpd.allArguments)).foreach(traverse)
  .traverse(parsed)
  found.toSeq

def subtrees(typed: tpd.Tree)(using Context): Seq[tpd.Tree] =
  tpd.TreeOps(typed).filterSubTrees(_.span.exists).flatMap:
    case Inlined(call, _, _) if !call.isEmpty => subtrees(call)
    case tree                                 => Seq(tree)

/** What the name stands for, and the constructors or `apply` that calling it leads to. */
def targets(site: Site, endingThere: Seq[tpd.Tree])(using Context): Seq[Symbol] =
  val symbols = endingThere.collect { case tree: (tpd.RefTree | tpd.TypeTree) => tree.symbol }.distinct
  def withConstructors(cls: Symbol) = cls +: cls.info.decl(nme.CONSTRUCTOR).alternatives.map(_.symbol)
  val applies = symbols.filter(_.name == nme.apply)
  symbols.filter(it => it.exists && it.name.toString == site.name) match
    case Seq(it) if it.is(Case) && it.is(Enum) || it.companionClass.isAllOf(EnumCase) => Nil
    case Seq(it) if it.isType     => withConstructors(it)
    case Seq(it) if it.is(Module) => it +: it.companionClass +: applies
    // A constructor's plain parameter is half parameter, half field.
    case Seq(it) if it.isAllOf(ParamAccessor | Local) => Nil
    case Seq(it) => it +: applies
    case _       => Nil

/** The columns from `def_path` to `def_last`. */
def extent(path: Path, source: SourceFile, tree: untpd.MemberDef): String =
  val lines = String(source.content).split("\n", -1)
  val start = source.offsetToLine(tree.span.start)
  val comments = lines.take(start).reverseIterator.takeWhile(_.trim.matches("(//|/?\\*).*")).size
  val numbers = Seq(source.offsetToLine(tree.span.point), start - comments, source.offsetToLine(tree.span.end - 1))
  s"$path\t${numbers.map(_ + 1).mkString("\t")}"

def rows(root: Path, units: Seq[CompilationUnit])(using Context): Seq[String] =
  def pathOf(unit: CompilationUnit) = root.relativize(unit.source.file.jpath)
  val sources = units.map(_.source).toSet
  val extents = mutable.Map[(SourceFile, Int, String), String]()
  for unit <- units do
    new untpd.UntypedTreeTraverser:
      def traverse(tree: untpd.Tree)(using Context): Unit =
        tree match
          case member: untpd.MemberDef if member.span.exists && !member.span.isSynthetic =>
            extents((unit.source, member.span.point, member.name.toString)) = extent(pathOf(unit), unit.source, member)
          case _ =>
        traverseChildren(tree)
    .traverse(unit.untpdTree)
  def isOutside(it: Symbol) =
    !sources(it.source) || it.isTerm && it.owner.isTerm && (it.is(Param) || !it.isOneOf(Method | Module))
  def definition(it: Symbol) =
    if it.span.exists then extents.get((it.source, it.span.point, it.name.toString)) else None
  for
    unit <- units
    byEnd = subtrees(unit.tpdTree).groupBy(_.span.end)
    site <- sites(unit.untpdTree).distinct.sortBy(_.end)
    symbols = targets(site, byEnd.getOrElse(site.end, Nil)).filter(_.exists)
    target <-
      if symbols.nonEmpty && symbols.forall(isOutside) then Seq("-\t0\t0\t0")
      else if symbols.headOption.exists(isOutside) then Nil
      else symbols.flatMap(definition).distinct
    line = (offset: Int) => unit.source.offsetToLine(offset) + 1
  yield s"${pathOf(unit)}\t${line(site.end - 1)}\t${site.name}\t$target\t${line(site.start)}"

@main def printKey(folder: String, arguments: String*): Unit =
  val root = Path.of(folder).toAbsolutePath
  val files = Files.walk(root).iterator.asScala.map(_.toString).filter(_.endsWith(".scala")).toSeq.sorted
  val typer = new TyperPhase:
    override def runOn(units: List[CompilationUnit])(using Context) =
      val typed = super.runOn(units)
      println("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line")
      rows(root, typed.filter(_.source.file.jpath.startsWith(root))).distinct.foreach(println)
      typed
  val driver = new Driver:
    override def newCompiler(using Context) = new Compiler:
      override def phases = List(List(Parser()), List(typer))
  driver.main(("-usejavacp" +: "-nowarn" +: arguments ++: files).toArray)
