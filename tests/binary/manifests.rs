//! What a project's manifest lets its code see. See [`check_calls`].

use crate::support::{Project, assert_equals_fresh, assert_has, check_calls};

#[test]
fn dotnet_projects_see_what_they_reference() {
    let project = check_calls(
        r#"
        //- Directory.Build.props
        <Project><ItemGroup><Using Include="Common" /></ItemGroup></Project>
        //- Core/Core.csproj
        <Project />
        //- Core/Guard.cs
        namespace Common; public class Guard { public static void Check() {} }
        //- East/East.csproj
        <Project><ItemGroup><ProjectReference Include="..\Core\Core.csproj" /></ItemGroup></Project>
        //- East/Setup.cs
        namespace App; partial class Setup { public static void Load() {} }
        //- East/Main.cs
        namespace App;
        class Main { void Run() { Setup.Load(); Guard.Check(); Setup.Only(); } }  @@ East/Setup.cs#Setup.Load Core/Guard.cs#Guard.Check
        //- West/West.csproj
        <Project />
        //- West/Setup.cs
        namespace App; partial class Setup { public static void Load() {} public static void Only() {} }
        //- West/Main.cs
        namespace App;
        class Main { void Run() { Setup.Load(); Guard.Check(); } }  @@ West/Setup.cs#Setup.Load"#,
    );
    project.write(
        "West/West.csproj",
        r#"<Project><ProjectReference Include="../Core/Core.csproj" /></Project>"#,
    );
    assert_has(&project.text(&["graph", "callers", "Guard.Check"]), "West/Main.cs");
    assert_equals_fresh(&project, "after a new reference");
}

#[test]
fn maven_modules_gems_and_composer_packages_keep_to_themselves() {
    check_calls(
        r#"
        //- pom.xml
        <project><artifactId>all</artifactId><dependencyManagement><dependencies><dependency><artifactId>b</artifactId></dependency></dependencies></dependencyManagement></project>
        //- a/pom.xml
        <project><artifactId>a</artifactId></project>
        //- a/Util.java
        package x; public class Util { public static void run() {} }
        //- b/pom.xml
        <project><artifactId>b</artifactId></project>
        //- b/Util.java
        package x; public class Util { public static void run() {} }
        //- app/pom.xml
        <project><artifactId>app</artifactId><dependencies><dependency><artifactId>a</artifactId></dependency></dependencies></project>
        //- app/App.java
        package x; class App { void go() { Util.run(); } }  @@ a/Util.java#Util.run
        //- east/Gemfile
        //- east/user.rb
        class User; def self.active; end; end
        //- west/Gemfile
        //- west/user.rb
        class User; def self.active; end; end
        //- west/job.rb
        User.active  @@ west/user.rb#User.active
        //- east/composer.json
        {}
        //- east/User.php
        <?php class User { static function active() {} }
        //- west/composer.json
        {}
        //- west/User.php
        <?php class User { static function active() {} }
        //- west/job.php
        <?php User::active();  @@ west/User.php#User::active"#,
    );
}

#[test]
fn an_xcode_target_is_one_module() {
    check_calls(
        r#"
        //- Shop.xcodeproj/project.pbxproj
        // !$*UTF8*$!
        { rootObject = P; objects = {
            P = { isa = PBXProject; mainGroup = G; };
            G = { isa = PBXGroup; children = (A /* Phone */, W); sourceTree = "<group>"; };
            A = { isa = PBXGroup; children = (A1, A2); path = Phone; sourceTree = "<group>"; };
            A1 = { isa = PBXFileReference; path = "Sources/Models/Cart.swift"; sourceTree = "<group>"; };
            A2 = { isa = PBXFileReference; path = "Sources/Views/Screen.swift"; sourceTree = "<group>"; };
            W = { isa = PBXFileReference; path = "Watch/Cart.swift"; sourceTree = "<group>"; };
            B1 = { isa = PBXBuildFile; fileRef = A1; }; B2 = { isa = PBXBuildFile; fileRef = A2; };
            B3 = { isa = PBXBuildFile; fileRef = W; };
            S1 = { isa = PBXSourcesBuildPhase; files = (B1, B2); }; S2 = { isa = PBXSourcesBuildPhase; files = (B3); };
            T1 = { isa = PBXNativeTarget; name = Phone; buildPhases = (S1); };
            T2 = { isa = PBXNativeTarget; name = Watch; buildPhases = (S2); };
        }; }
        //- Phone/Sources/Models/Cart.swift
        func total() {}
        //- Phone/Sources/Views/Screen.swift
        func show() { total() }  @@ Phone/Sources/Models/Cart.swift#total
        //- Watch/Cart.swift
        func total() {}"#,
    );
}

#[test]
fn a_fixture_does_not_stand_for_a_registry_package() {
    check_calls(
        r#"
        //- package.json
        {"dependencies": {"debug": "^4", "kit": "*"}, "workspaces": ["examples/*"]}
        //- test/fixtures/debug/package.json
        {"name": "debug"}
        //- test/fixtures/debug/index.js
        export function log() {}
        //- examples/kit/package.json
        {"name": "kit"}
        //- examples/kit/index.js
        export function use() {}
        //- test/app.js
        import { log } from 'debug'; import { use } from 'kit';
        log(); use();  @@ examples/kit/index.js#use
        //- Cargo.toml
        [package]
        name = "app"
        [dependencies]
        log = "0.4"
        //- src/main.rs
        fn main() { log::flush(); }
        //- tools/log/Cargo.toml
        [package]
        name = "log"
        //- tools/log/src/lib.rs
        pub fn flush() {}"#,
    );
}

#[test]
fn typescript_configs_and_bundlers_map_paths() {
    check_calls(
        r#"
        //- base.json
        {"compilerOptions": {"paths": {"~/*": ["${configDir}/src/*"]}}}
        //- one/tsconfig.json
        {"extends": "../base.json", "compilerOptions": {"rootDirs": ["src", "made"]}}
        //- one/src/a.ts
        export function a() {}
        //- one/made/b.ts
        export function b() {}
        //- one/src/main.ts
        import { a } from '~/a'; import { b } from './b'; import { c } from 'lib/extra';
        a(); b(); c();  @@ one/src/a.ts#a one/made/b.ts#b lib/source/extra.ts#c
        //- lib/package.json
        {"name": "lib", "exports": {"./extra": {"import": "./dist/esm/extra.mjs"}}}
        //- lib/tsconfig.json
        {"compilerOptions": {"rootDir": "source"}}
        //- lib/source/extra.ts
        export function c() {}
        //- two/tsconfig.json
        {"files": [], "references": [{"path": "./config/tsconfig.app.json"}]}
        //- two/config/tsconfig.app.json
        {"include": ["../src"], "compilerOptions": {"paths": {"@/*": ["../src/*"]}}}
        //- two/vite.config.ts
        export default { resolve: { alias: { ui: path.resolve(__dirname, 'src', 'parts'), '#x': fileURLToPath(new URL('./src/d.ts', import.meta.url)) } } };
        //- two/src/d.ts
        export function d() {}
        //- two/src/parts/e.ts
        export function e() {}
        //- two/src/main.ts
        import { d } from '@/d'; import { e } from 'ui/e'; import * as x from '#x';
        d(); e();  @@ two/src/d.ts#d two/src/parts/e.ts#e
        x.d();  @@ two/src/d.ts#d"#,
    );
}

#[test]
fn python_cargo_and_go_manifests_say_where_code_is() {
    check_calls(
        r#"
        //- pyproject.toml
        [tool.setuptools.packages.find]
        where = ["python"]
        //- python/shop/__init__.py
        def total(): pass
        //- tests/test_shop.py
        from shop import total
        total()  @@ python/shop/__init__.py#total
        //- Cargo.toml
        [workspace.dependencies]
        base = { package = "shop-core", path = "crates/inner" }
        //- crates/inner/Cargo.toml
        [package]
        name = "shop-core"
        [lib]
        path = "lib/shop.rs"
        //- crates/inner/lib/shop.rs
        pub mod tax;
        pub fn round() {}
        //- crates/inner/lib/tax.rs
        pub fn rate() { crate::round() }  @@ crates/inner/lib/shop.rs#round
        //- crates/app/Cargo.toml
        [package]
        name = "app"
        [dependencies]
        base.workspace = true
        //- crates/app/src/main.rs
        fn main() { base::tax::rate() }  @@ crates/inner/lib/tax.rs#rate
        //- go/go.mod
        module (
            example.com/app // the app
        )
        replace (
            example.com/kit v1.0.0 => ../fork
        )
        //- fork/go.mod
        module example.com/other
        //- fork/kit.go
        package kit
        func Use() {}
        //- go/api-v2/api.go
        package api
        func Serve() {}
        //- go/vendor/example.com/dep/dep.go
        package dep
        func Need() {}
        //- go/main.go
        package main
        import ("example.com/app/api-v2"; "example.com/dep"; "example.com/kit")
        func main() { api.Serve(); kit.Use(); dep.Need() }  @@ go/api-v2/api.go#Serve fork/kit.go#Use go/vendor/example.com/dep/dep.go#Need"#,
    );
}

#[test]
fn inspect_and_doctor_list_the_imports_that_lead_nowhere() {
    let project = Project::new(
        r#"
        //- tsconfig.json
        {"compilerOptions": {"paths": {"shared/*": ["src/shared/*"]}}}
        //- src/main.ts
        import 'react';
        import { a } from './gone';
        import { b } from 'shared/lost';"#,
    );
    let listed = "src/main.ts:2 ./gone\n  src/main.ts:3 shared/lost";
    assert_has(&project.text(&["graph", "inspect"]), listed);
    assert_eq!(
        project.json(&["graph", "inspect"])["unresolvedImports"][1]["specifier"],
        "shared/lost"
    );
    assert_has(&project.run(&["doctor"]).stdout, "2 lead to no file");
}

/// Shapes that are searched by name once they are large. All of their edges must still be found.
#[test]
fn wide_barrels_many_parts_and_common_interfaces_lose_nothing() {
    let project = Project::new("//- go.mod\nmodule x");
    for at in 0..140 {
        project.write(format!("ts/l{at}/m.ts"), format!("export function f{at}() {{}}"));
        project.write(format!("ts/l{at}/index.ts"), "export * from './m';");
        project.write(
            format!("cs/K{at}.cs"),
            format!("partial class K {{ void M{at}() {{ M139(); }} }}"),
        );
        project.write(format!("rb/k{at}.rb"), format!("class K\n def r{at}\n r139\n end\nend"));
        let go = "type T struct{}\ntype I interface{ Close() error }\nfunc (t T) Close() error { return nil }";
        project.write(format!("p{at}/m.go"), format!("package p{at}\n{go}"));
    }
    project.write(
        "ts/index.ts",
        String::from_iter((0..140).map(|at| format!("export * from './l{at}';\n"))),
    );
    project.write("ts/use.ts", "import { f77, late } from './index';\nf77(); late();");
    project.write("p0/use.go", "package p0\nfunc Shut(i I) { i.Close() }");
    let total = |args: &[&str]| {
        project.json(&[&["graph"], args].concat())["definitions"][0]["total"].clone()
    };
    assert_eq!(
        [total(&["callers", "f77"]), total(&["callers", "M139"]), total(&["callers", "r139"])],
        [1, 140, 140]
    );
    assert_eq!(total(&["implementations", "p0/m.go#I"]), 140);
    assert_has(&project.text(&["graph", "callers", "p99/m.go#T.Close"]), "p0/use.go");

    project.write("ts/l3/m.ts", "export function late() {}");
    assert_has(&project.text(&["graph", "callers", "late"]), "ts/use.ts");
    assert_equals_fresh(&project, "after a new export");
}
