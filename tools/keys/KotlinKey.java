// Prints the key of a Kotlin folder for score_edges.py. $LIB is the Kotlin compiler's lib folder:
//   java -cp $LIB/kotlin-compiler.jar KotlinKey.java FOLDER $LIB/kotlin-stdlib.jar [JAR...]
// It asks the K1 front end. Infix calls, supertype calls, `expect` and `actual` are left out.

import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiElement;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.File;
import java.nio.file.Path;
import java.util.*;
import org.jetbrains.kotlin.cli.common.config.ContentRootsKt;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.descriptors.*;
import org.jetbrains.kotlin.diagnostics.Severity;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.psi.psiUtil.KtPsiUtilKt;
import org.jetbrains.kotlin.resolve.BindingContext;
import org.jetbrains.kotlin.resolve.DescriptorToSourceUtils;
import org.jetbrains.kotlin.resolve.calls.model.VariableAsFunctionResolvedCall;
import org.jetbrains.kotlin.resolve.calls.util.CallUtilKt;
import org.jetbrains.kotlin.resolve.calls.util.FakeCallableDescriptorForObject;
import org.jetbrains.kotlin.resolve.sam.SamConstructorDescriptor;

public class KotlinKey {
  static final String OUTSIDE = "-\t0\t0\t0";
  static Path root;

  public static void main(String[] args) {
    root = Path.of(args[0]).toAbsolutePath().normalize();
    var config = new CompilerConfiguration();
    config.put(CommonConfigurationKeys.MODULE_NAME, "corpus");
    config.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
    config.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
    var features = Map.of(LanguageFeature.MultiPlatformProjects, LanguageFeature.State.ENABLED);
    config.put(
        CommonConfigurationKeys.LANGUAGE_VERSION_SETTINGS,
        new LanguageVersionSettingsImpl(LanguageVersion.KOTLIN_1_9, ApiVersion.LATEST_STABLE,
            Map.of(AnalysisFlags.getSkipMetadataVersionCheck(), true), features));
    ContentRootsKt.addKotlinSourceRoot(config, root.toString());
    Arrays.stream(args).skip(1).forEach(jar -> JvmContentRootsKt.addJvmClasspathRoot(config, new File(jar)));
    var env = KotlinCoreEnvironment.createForProduction(
        Disposer.newDisposable(), config, EnvironmentConfigFiles.JVM_CONFIG_FILES);
    var files = env.getSourceFiles().stream().filter(it -> !it.isScript()).toList();
    var trace = new NoScopeRecordCliBindingTrace(env.getProject());
    var context = TopDownAnalyzerFacadeForJVM
        .analyzeFilesWithJavaIntegration(env.getProject(), files, trace, config, env::createPackagePartProvider)
        .getBindingContext();
    for (var problem : context.getDiagnostics())
      if (problem.getSeverity() == Severity.ERROR)
        System.err.println(place(problem.getPsiElement()) + "\t" + problem.getFactoryName());

    var rows = new LinkedHashSet<>(List.of("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line"));
    for (var file : files)
      for (var call : PsiTreeUtil.findChildrenOfType(file, KtCallExpression.class))
        if (call.getCalleeExpression() instanceof KtNameReferenceExpression name) {
          var whole = KtPsiUtilKt.getQualifiedExpressionForSelectorOrThis(call);
          var start = line(call, whole.getTextRange().getStartOffset());
          for (var target : targets(call, context))
            for (var definition : definitions(target))
              rows.add(place(name) + "\t" + name.getReferencedName() + "\t" + definition + "\t" + start);
        }
    rows.forEach(System.out::println);
    System.exit(0);
  }

  static List<DeclarationDescriptor> targets(KtCallExpression call, BindingContext context) {
    var resolved = CallUtilKt.getResolvedCall(call, context);
    if (resolved == null || !resolved.getStatus().isSuccess()) return List.of();
    CallableDescriptor target = resolved.getResultingDescriptor();
    if (resolved instanceof VariableAsFunctionResolvedCall invoke) {
      DeclarationDescriptor variable = invoke.getVariableCall().getResultingDescriptor();
      if (variable instanceof FakeCallableDescriptorForObject object) variable = object.getReferencedObject();
      // An `invoke` of the corpus is right too, unless the variable is local.
      if (definitions(target).contains(OUTSIDE)) return List.of(variable);
      return definitions(variable).contains(OUTSIDE) ? List.of() : List.of(variable, target);
    }
    if (target instanceof ConstructorDescriptor constructor) return List.of(constructor.getConstructedClass(), target);
    if (target instanceof SamConstructorDescriptor sam) return List.of(sam.getBaseDescriptorForSynthetic());
    return List.of(target);
  }

  static List<String> definitions(DeclarationDescriptor target) {
    var found = new ArrayList<String>();
    for (var declared : DescriptorToSourceUtils.getEffectiveReferencedDescriptors(target)) {
      var source = DescriptorToSourceUtils.getSourceFromDescriptor(declared);
      if (declared instanceof MemberDescriptor member && source != null && (member.isExpect() || member.isActual()))
        continue;
      if (declared instanceof CallableMemberDescriptor member
          && member.getKind() == CallableMemberDescriptor.Kind.SYNTHESIZED) continue;
      var isLocal = declared instanceof VariableDescriptor && !(declared instanceof PropertyDescriptor);
      if (isLocal || !(source instanceof KtNamedDeclaration)) {
        found.add(OUTSIDE);
        continue;
      }
      var range = source.getTextRange();
      var last = line(source, range.getEndOffset() - 1);
      found.add(place(source) + "\t" + line(source, range.getStartOffset()) + "\t" + last);
    }
    // A method inherited both from the corpus and from outside counts as the corpus's.
    if (found.stream().anyMatch(it -> !it.equals(OUTSIDE))) found.removeIf(OUTSIDE::equals);
    return found;
  }

  /** The path and the line of an element, or of its name if it has one. */
  static String place(PsiElement element) {
    var path = Path.of(element.getContainingFile().getVirtualFile().getPath());
    return root.relativize(path) + "\t" + line(element, element.getTextOffset());
  }

  static long line(PsiElement element, int offset) {
    return element.getContainingFile().getText().chars().limit(offset).filter(it -> it == '\n').count() + 1;
  }
}
