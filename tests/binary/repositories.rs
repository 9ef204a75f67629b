//! Several repositories as one project.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, list, string};

const REPOS: [&str; 4] = ["--repo", "libs/money", "--repo", "the app"];

fn two_repositories() -> Project {
    let project = Project::new(
        r#"
        //- libs/money/package.json
        {"name": "@acme/money", "main": "dist/index.js"}
        //- libs/money/src/index.ts
        export function roundCents(n: number) { return Math.round(n); }
        //- libs/money/pyproject.toml
        [project]
        name = "acme-money"
        //- libs/money/src/money/__init__.py
        def round_cents(n): return round(n)
        //- libs/money/Cargo.toml
        [package]
        name = "acme-money"
        //- libs/money/src/lib.rs
        pub fn to_cents(n: f64) -> i64 { n as i64 }
        //- libs/money/go.mod
        module example.com/money
        //- libs/money/money.go
        package money
        func Cents(n int) int { return n }
        //- libs/money/graphflow.config.json
        {"graphPolicy": {"exclude": ["/private.py"]}}
        //- libs/money/private.py
        def shut_out(): pass
        //- libs/other/beside.py
        def shut_out(): pass
        //- the app/.gitignore
        built.py
        //- the app/built.py
        def shut_out(): pass
        //- the app/web.ts
        import { roundCents } from "@acme/money";
        export function show() { return roundCents(1); }
        //- the app/bill.py
        from money import round_cents
        def bill(): return round_cents(1)
        //- the app/Cargo.toml
        [package]
        name = "app"
        [dependencies]
        acme-money = "1"
        //- the app/src/main.rs
        fn main() { acme_money::to_cents(1.0); }
        //- the app/go.mod
        module example.com/app
        //- the app/main.go
        package main
        import "example.com/money"
        func main() { money.Cents(1) }"#,
    );
    for folder in ["libs/money", "the app"] {
        for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
            project.git(&[&["-C", folder], args].concat());
        }
    }
    project
}

#[test]
fn edges_impact_and_plans_cross_repositories_and_nothing_beside_them_is_read() {
    let project = two_repositories();
    let ask = |args: &[&str]| project.text(&[&REPOS, args].concat());
    let calls = ask(&["graph", "export", "--format", "calls"]);
    let ends = |line: &str| {
        serde_json::from_str::<Value>(line)
            .map(|call| format!("{} > {}", string(&call["path"]), string(&call["targetPath"])))
            .unwrap()
    };
    assert_eq!(
        Vec::from_iter(calls.lines().map(ends)),
        [
            "the app/bill.py > libs/money/src/money/__init__.py",
            "the app/main.go > libs/money/money.go",
            "the app/src/main.rs > libs/money/src/lib.rs",
            "the app/web.ts > libs/money/src/index.ts",
        ]
    );
    assert_has(
        &ask(&["plan", "Rename `roundCents` to `toCents`"]),
        "writes libs/money/src/index.ts, the app/web.ts",
    );
    project.edit("libs/money/src/money/__init__.py", "round(n)", "round(n, 2)");
    assert_has(&ask(&["graph", "impact", "--diff", "HEAD"]), "the app/bill.py");
    assert_lacks(&ask(&["search", "shut_out"]), ".py");
    assert_lacks(&ask(&["graph", "inspect", "--json"]), "other");
    project.write("steps.json", r#"[{"task": "Fix it", "writes": ["libs/other/beside.py"]}]"#);
    project
        .run(&[&REPOS[..], &["plan", "--steps", "steps.json"]].concat())
        .fails(2, "not a path inside");
    project.run(&["--repo", "libs", "--repo", "libs/money", "index"]).fails(2, "is inside");
    assert!(!project.root.join(".graphflow").exists());
}

#[test]
fn a_server_answers_for_all_or_one_and_stays_fresh_when_it_unloads() {
    for memory in ["1", "9999"] {
        let project = two_repositories();
        let mut server = Server::start(
            project.command(&[&REPOS[..], &["mcp", "--max-memory", memory]].concat()),
        );
        let tools = server.request("tools/list", json!({}));
        assert_eq!(
            list(&tools["result"]["tools"])[0]["inputSchema"]["properties"]["repo"]["enum"],
            json!(["libs/money", "the app"])
        );
        for round in 0..2 {
            let name = format!("added_in_round_{round}");
            project.write("the app/new.py", format!("def {name}(): pass\n"));
            assert_has(&server.preview(&name), &format!("## the app/new.py#{name}"));
            let mut within =
                |repo: &str| server.call("preview_context", json!({ "query": name, "repo": repo }));
            assert_has(&within("the app").unwrap(), &format!("## new.py#{name}"));
            assert_lacks(&within("libs/money").unwrap(), "new.py");
            assert_has(&within("libs/other").unwrap_err(), "must be one of");
        }
        assert!(project.root.join("the app/.graphflow/index.db").exists());
    }
}

#[test]
fn only_a_dependency_crosses_and_a_namesake_never_does() {
    let project = Project::new(
        r#"
        //- a/package.json
        {"name": "lib"}
        //- a/index.js
        export function aliased() {}
        export function linked() {}
        //- a/utils/package.json
        {"name": "utils"}
        //- a/utils/index.js
        export function twin() {}
        //- a/test/fixtures/lodash/package.json
        {"name": "lodash"}
        //- a/test/fixtures/lodash/index.js
        export function debounce() {}
        //- a/pyproject.toml
        [project]
        name = "service-a"
        //- a/redis/__init__.py
        def from_url(): pass
        //- a/user.rb
        class User
          def self.find; end
        end
        //- a/User.java
        public class User { static void find() {} }
        //- a/events/package.json
        {"name": "events"}
        //- a/events/index.js
        export function once() {}
        //- b/tests/copy/package.json
        {"name": "lib"}
        //- b/esm/package.json
        {"type": "module"}
        //- b/src/acme/own.py
        pass
        //- b/package.json
        {"dependencies": {"mine": "npm:lib@1", "near": "file:../a", "lodash": "4"}}
        //- b/deep/er/package.json
        {"name": "utils"}
        //- b/deep/er/index.js
        export function twin() {}
        //- b/esm/m.js
        import { once } from "events"; once();
        import { aliased } from "mine"; import { linked } from "near";
        import { twin } from "utils"; import { debounce } from "lodash";
        aliased(); linked(); twin(); debounce();
        //- b/requirements.txt
        redis==5.0  # not service-a
        Acme_Tools>=1
        //- b/m.py
        import redis, logging, single, a.redis
        import acme.space.x
        redis.from_url(); a.redis.from_url(); logging.getLogger(); single.alone(); acme.space.x.spaced()
        //- b/m.rb
        User.find
        //- b/M.java
        class M { void m() { User.find(); } }
        //- c/setup.py
        setup(version="1", name="acme.tools")
        //- c/single.py
        def alone(): pass
        //- c/src/acme/space/x.py
        def spaced(): pass
        //- c/logging/__init__.py
        def getLogger(): pass"#,
    );
    let targets = || {
        let calls = project.text(&[
            "--repo", "a", "--repo", "b", "--repo", "c", "graph", "export", "--format", "calls",
        ]);
        let calls = calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let mut targets = Vec::from_iter(
            calls.map(|call| format!("{}#{}", string(&call["targetPath"]), string(&call["name"]))),
        );
        targets.sort();
        targets
    };
    let scripts = ["a/index.js#aliased", "a/index.js#linked", "b/deep/er/index.js#twin"];
    assert_eq!(
        targets(),
        [&scripts[..], &["c/single.py#alone", "c/src/acme/space/x.py#spaced"]].concat()
    );
    project.write("b/requirements.txt", "redis\n");
    assert_eq!(targets(), scripts);
}

#[test]
fn each_repository_keeps_its_own_patterns_lessons_and_runs() {
    let project = two_repositories();
    let all = |args: &[&str]| project.text(&[&REPOS, args].concat());
    let app = |args: &[&str]| project.text(&[&["--root", "the app"], args].concat());
    project
        .write("the app/graphflow.config.json", r#"{"graphPolicy": {"include": ["/built.py"]}}"#);
    assert_has(&all(&["search", "shut_out"]), "the app/built.py");

    app(&["lessons", "add", "Bills are final", "--about", "bill.py#bill"]);
    app(&["lessons", "add", "Format before a commit", "--about", "."]);
    assert_has(&all(&["context", "preview", "bill"]), "Bills are final");
    assert_has(&all(&["lessons", "list", "--about", "the app/"]), "Format before");
    assert_lacks(
        &all(&["context", "preview", "to_cents", "--path", "libs/money"]),
        "Format before",
    );
    all(&["lessons", "add", "Round once", "--about", "roundCents", "--about", "show"]);
    assert_has(&app(&["context", "preview", "show"]), "Round once");
    let more =
        |args: &[&str]| project.json(&[&REPOS[..], &["--repo", "libs/other"], args].concat());
    let newest = &more(&["lessons", "list"])["lessons"][0];
    assert_eq!(
        Vec::from_iter(list(&newest["about"]).iter().map(|subject| string(&subject["id"]))),
        ["libs/money/src/index.ts#roundCents", "the app/web.ts#show"]
    );
    let (id, about) =
        (&string(&newest["id"]), || list(&more(&["lessons", "list"])["lessons"][0]["about"]).len());
    app(&["lessons", "edit", id]);
    assert_eq!((about(), about()), (2, 2));
    more(&["lessons", "edit", id, "--about", "roundCents"]);
    assert_eq!(about(), 1);
    assert_lacks(&app(&["context", "preview", "show"]), "Round once");
    more(&["lessons", "delete", id]);
    assert_lacks(&(all(&["lessons", "list"]) + &app(&["lessons", "list"])), "Round once");

    let mut server = Server::start(project.command(&[&REPOS[..], &["mcp"]].concat()));
    let claim =
        server.call("run", json!({ "task": "Fix `bill`", "repo": "the app", "format": "json" }));
    let claim: Value = serde_json::from_str(&claim.unwrap()).unwrap();
    let report = json!({ "runId": claim["runId"], "step": claim["step"]["id"], "lease": claim["lease"], "success": true, "lessons": ["`bill` has no test"] });
    assert_has(&server.call("report_outcome", report).unwrap(), "Accepted");
    assert_has(&server.preview("bill"), "has no test");
    std::fs::rename(project.root.join("the app"), project.root.join("moved")).unwrap();
    assert_has(
        &server.call("preview_context", json!({ "query": "bill" })).unwrap_err(),
        "the app is gone",
    );
}
