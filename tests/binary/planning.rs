//! Plans name the files that must change, in an order that can be carried out.

use expect_test::{Expect, expect, expect_file};
use serde_json::{Value, json};

use crate::support::{Project, assert_has, assert_lacks, list, string};

#[track_caller]
fn check(project: &Project, task: &str, expected: Expect) {
    expected.assert_eq(&project.text(&["plan", task]));
    assert_sound(&project.json(&["plan", task]));
}

fn strings(value: &Value) -> Vec<String> {
    list(value).iter().map(string).collect()
}

/// Each step comes after those that it waits for, and waits for all that write one of its files.
#[track_caller]
fn assert_sound(plan: &Value) {
    let mut earlier: Vec<(&Value, Vec<String>)> = Vec::new();
    for step in list(&plan["steps"]) {
        let mut awaited = strings(&step["dependsOn"]);
        for id in awaited.clone() {
            awaited.extend(earlier.iter().find(|(other, _)| other["id"] == id).unwrap().1.clone());
        }
        for (other, _) in &earlier {
            let shares = strings(&other["writes"])
                .iter()
                .any(|path| strings(&step["writes"]).contains(path));
            assert!(!shares || awaited.contains(&string(&other["id"])), "{plan:#}");
        }
        earlier.push((step, awaited));
    }
}

fn writes(project: &Project, task: &str) -> Vec<String> {
    let plan = project.json(&["plan", task]);
    let mut all: Vec<String> =
        list(&plan["steps"]).iter().flat_map(|step| strings(&step["writes"])).collect();
    all.sort();
    all
}

#[test]
fn a_small_change_is_one_step_with_its_source_and_its_tests() {
    let project = Project::shop();
    check(
        &project,
        "Add a required parameter `rate` to `tax_for`",
        expect![[r#"
            Simple: 1 step.
            - The task has 1 goal and reaches 2 files.
            - "Add a required parameter `rate` to `tax_for`" (signature): the graph gives 1 file with its definition or exports, 1 file with uses.

            [1] Add a required parameter `rate` to `tax_for` (smart)
                writes shop/cart.py, shop/tax.py
                verify python3 -m pytest tests/test_checkout.py
        "#]],
    );
    let step = &project.json(&["plan", "给 tax_for 添加参数 rate"])["steps"][0];
    expect![[r###"
        ## shop/tax.py#tax_for (4-7)
        def tax_for(amount, country):
            if country not in RATES:
                raise ValueError(f"no rate is known for {country}")
            return amount * RATES[country]

        ## Lines to change
        shop/cart.py
         13: return net + tax_for(net, country)
        shop/tax.py
         4: def tax_for(amount, country):"###]]
    .assert_eq(&string(&step["context"]));
    assert_eq!(writes(&project, "Add an optional parameter `rate` to `tax_for`"), ["shop/tax.py"]);
}

#[test]
fn a_signature_takes_its_overrides_and_callers_but_only_reads_a_guess() {
    check(
        &Project::shop(),
        "Add a `currency` argument to CardGateway.charge",
        expect![[r#"
            Simple: 1 step.
            - The task has 1 goal and reaches 2 files.
            - "Add a `currency` argument to CardGateway.charge" (signature): the graph gives 1 file with its definition or exports, 1 file with uses.

            [1] Add a `currency` argument to CardGateway.charge (smart)
                writes shop/checkout.py, shop/payment.py
                verify python3 -m pytest tests/test_checkout.py
        "#]],
    );
    let project = Project::new(
        "
        //- base.py
        class Job:
            def __init__(self): pass
        //- sub.py
        from base import Job
        class Sub(Job): pass
        //- use.py
        from sub import Sub
        Sub()
        //- value.py
        from base import Job
        def typed(job: Job): pass
        //- guess.py
        def build(thing): thing.__init__()",
    );
    assert_eq!(writes(&project, "Add a parameter `name` to Job"), ["base.py", "use.py"]);
    assert_eq!(
        project.json(&["plan", "Add a parameter `name` to Job"])["steps"][0]["reads"],
        json!(["guess.py"])
    );
}

#[test]
fn a_rename_goes_from_the_definition_to_its_users_and_keeps_a_cycle_whole() {
    let project = Project::library(9);
    project.write("app/a.py", "from lib import old_name\nimport app.z\nold_name()\n");
    project.write("app/z.py", "from lib import old_name\nimport app.a\nold_name()\n");
    project.write(
        "app/namesake.py",
        "class Other:\n    def unrelated(self): pass\n# old_name is no use here\n",
    );
    project.write("CHANGELOG.md", "Added `old_name`.\n");
    check(
        &project,
        "Rename old_name to new_name",
        expect![[r#"
            Complex: 3 steps.
            - The task has 1 goal and reaches 15 files.
            - "Rename old_name to new_name" (rename): the graph gives 2 files with its definition or exports, 13 files with uses.

            [1] Rename old_name to new_name: the definition and any exports (economy)
                writes lib/__init__.py, lib/core.py

              [2] Rename old_name to new_name: the uses (economy; after 1)
                  writes app/a.py, app/z.py, app/user0.py, app/user1.py, app/user2.py, app/user3.py, app/user4.py, app/user5.py
                  reads lib/core.py

                [3] Rename old_name to new_name: the uses (economy; after 1, 2)
                    writes app/user6.py, app/user7.py, app/user8.py, tests/test_core.py, README.md
                    reads lib/core.py, app/namesake.py
                    verify python3 -m pytest tests/test_core.py
        "#]],
    );
}

#[test]
fn goals_keep_their_order_and_later_ones_know_the_new_names() {
    let task = "Rename tax_for to levy_for, then add tests for `levy_for`; also document `refund`";
    check(
        &Project::shop(),
        task,
        expect![[r#"
            Complex: 3 steps.
            - The task has 3 goals and reaches 4 files.
            - "Rename tax_for to levy_for" (rename): the graph gives 1 file with its definition or exports, 1 file with uses.
            - "add tests for `levy_for`" (test): the task names shop/tax.py#tax_for.
            - "document `refund`" (document): the task names shop/checkout.py#refund.

            [1] Rename tax_for to levy_for (economy)
                writes shop/cart.py, shop/tax.py
                verify python3 -m pytest tests/test_checkout.py

              [2] add tests for `levy_for` (smart; after 1)
                  writes tests/test_tax.py
                  reads shop/tax.py
                  verify python3 -m pytest tests/test_checkout.py tests/test_tax.py

              [3] document `refund` (economy; after 1)
                  writes shop/checkout.py
        "#]],
    );
}

#[test]
fn moves_and_removals_write_only_those_who_name_the_place() {
    let project = Project::library(2);
    assert_eq!(
        writes(&project, "Move old_name to lib/other.py"),
        ["lib/__init__.py", "lib/core.py", "lib/other.py"]
    );
    assert_eq!(
        writes(&project, "Rename lib/core.py to base.py"),
        ["lib/__init__.py", "lib/base.py", "lib/core.py"]
    );
    assert_eq!(writes(&project, "Remove `old_name`").len(), 6);
    assert_eq!(writes(&Project::shop(), "Remove CardGateway.charge"), ["shop/payment.py"]);
    assert_eq!(writes(&Project::shop(), "Rename `net` to `sum` in Cart.total"), ["shop/cart.py"]);
}

#[test]
fn a_report_is_one_goal_and_gets_the_code_and_its_test() {
    let report = "Checkout crashes for France\n\n1. Add an item\n2. Remove the coupon, then rename the cart\n\nValueError: no rate is known for FR";
    check(
        &Project::shop(),
        report,
        expect![[r#"
            Simple: 1 step.
            - The task has 1 goal and reaches 1 file.
            - "Checkout crashes for France" (fix): search puts shop/tax.py#tax_for first; that is likely, not certain.

            [1] Checkout crashes for France (smart)
                writes shop/tax.py
                reads shop/checkout.py
                verify python3 -m pytest tests/test_checkout.py
        "#]],
    );
}

#[test]
fn an_unclear_target_is_asked_about_and_never_invented() {
    let project = Project::shop();
    project.write("shop/stats.py", "def total(): pass\n");
    check(
        &project,
        "Rename total to sum",
        expect![[r#"
        No step can be planned yet.

        Question: `total` can mean 2 things. Which one? Name it as below, or give its file.
          shop/cart.py#Cart.total
          shop/stats.py#total
    "#]],
    );
    check(
        &project,
        "Add a parameter `x` to `tax_fro`",
        expect![[r#"
        No step can be planned yet.

        Question: Nothing is named `tax_fro`. What is meant?
          tax_for
    "#]],
    );
    for task in [
        "Fix `launch_rocket`",
        "Rename tax_for",
        "Rename refund to checkout",
        "Rename total in shop/tax.py to sum",
        "Fix the warp drive",
    ] {
        let plan = project.json(&["plan", task]);
        assert_eq!((list(&plan["questions"]).len(), list(&plan["steps"]).len()), (1, 0), "{task}");
    }
    assert_eq!(writes(&project, "Rename total in shop/stats.py to sum"), ["shop/stats.py"]);
    project.run(&["plan", " "]).fails(2, "the task is empty");
    project
        .run(&["plan", "Move tax_for to ../outside.py"])
        .fails(2, "not a path inside the project");
}

#[test]
fn drafts_are_grounded_ordered_and_checked() {
    let project = Project::shop();
    let plan = |drafts: Value| {
        project.run_with_stdin(&["plan", "--steps", "-"], drafts.to_string().as_bytes())
    };
    let drafts = json!([
        { "id": 3, "task": "Show the tax apart", "writes": ["shop/checkout.py"] },
        { "id": "split", "task": "Return net and tax", "writes": [project.root.join("shop/cart.py")] },
        { "task": "Rename refund to repay", "dependsOn": ["3"] },
    ]);
    expect![[r#"
        Complex: 3 steps.
        - The task has 3 goals and reaches 2 files.
        - "Return net and tax" (fix): its files are those that the draft gave.
        - "Show the tax apart" (fix): its files are those that the draft gave.
        - "Rename refund to repay" (rename): the graph gives 1 file with its definition or exports.

        [split] Return net and tax (smart)
            writes shop/cart.py
            reads shop/tax.py, tests/test_checkout.py
            verify python3 -m pytest tests/test_checkout.py

          [3] Show the tax apart (smart; after split)
              writes shop/checkout.py
              reads shop/cart.py, shop/tax.py
              verify python3 -m pytest tests/test_checkout.py

            [1] Rename refund to repay (economy; after 3, split)
                writes shop/checkout.py
                verify python3 -m pytest
    "#]]
    .assert_eq(&plan(drafts).ok());
    let step =
        |id: &str, after: &str| json!({ "id": id, "task": "Fix tax_for", "dependsOn": [after] });
    plan(json!([step("a", "b"), step("b", "c"), step("c", "a")])).fails(1, "a → b → c → a");
    plan(json!([step("a", "nothing")])).fails(1, "there is no step `nothing`");
    plan(json!([step("a", "a"), step("a", "a")])).fails(1, "the id `a` is taken");
    plan(json!([{ "task": "x", "depends": [] }])).fails(2, "unknown field `depends`");
    crate::support::symlink(&project.home, project.root.join("link")).unwrap();
    for path in ["../x.py", "/etc/passwd", ".git/hooks/pre-commit", "link/x.py"] {
        plan(json!([{ "task": "Write it", "writes": [path] }]))
            .fails(2, "not a path inside the project");
    }
}

#[test]
fn the_test_command_is_the_project_s_own_and_narrowed() {
    let verify = |fixture: &str| {
        string(
            Project::new(fixture).json(&["plan", "Rename helper to aid"])["steps"][0]["verify"]
                .as_array()
                .unwrap()
                .last()
                .unwrap_or(&json!("")),
        )
    };
    let script = |script: &str| {
        format!(
            "//- web/package.json\n{{\"scripts\": {{\"test\": \"{script}\"}}}}\n//- web/a.ts\nexport function helper() {{}}\n//- web/it's.test.ts\nimport {{ helper }} from './a';\nhelper();\n//- web/other.test.ts\n1;"
        )
    };
    assert_eq!(verify(&script("vitest run")), r#"npm --prefix web/ test -- "it's.test.ts""#);
    assert_eq!(verify(&script("./custom.sh")), "npm --prefix web/ test");
    assert_eq!(
        verify(
            "//- Cargo.toml\n[package]\nname = \"x\"\n//- src/lib.rs\npub fn helper() {}\n//- tests/it.rs\nfn t() { x::helper() }\n//- tests/other.rs\nfn t() {}"
        ),
        "cargo test --test it"
    );
    assert_eq!(
        verify(
            "//- go.mod\nmodule x\n//- a/a.go\npackage a\nfunc helper() {}\n//- a/a_test.go\npackage a\nfunc TestIt() { helper() }"
        ),
        "go test ./a"
    );
    assert_eq!(
        verify("//- a.py\ndef helper(): pass\n//- tests/test_a.py\nimport unittest, a\na.helper()"),
        "python3 -m unittest tests/test_a.py"
    );
    assert_eq!(verify("//- a.py\ndef helper(): pass"), "");
}

#[test]
fn a_task_s_text_stays_text_in_every_format() {
    let (project, task) = (Project::shop(), "Fix tax_for \"]; click s0 <b>\n```\nend");
    let mermaid = project.text(&["plan", task, "--format", "mermaid"]);
    assert_eq!(mermaid, "flowchart TD\n  s0[\"1: Fix tax_for #34;#93;#59; click s0 #60;b#62;\"]\n");
    let markdown = project.text(&["plan", task, "--format", "markdown"]);
    assert_has(&markdown, "````text\nTask: Fix tax_for");
    assert_lacks(&markdown, "\n<b>");
}

#[test]
fn the_published_schema_is_current_and_describes_each_field() {
    let project = Project::shop();
    let schema = project.text(&["plan", "--schema"]);
    expect_file!["../../docs/descriptor.schema.json"].assert_eq(&schema);
    let step = project.json(&["plan", "Fix tax_for"])["steps"][0].take();
    let fields: Vec<&String> = step.as_object().unwrap().keys().collect();
    assert_eq!(json!(fields), serde_json::from_str::<Value>(&schema).unwrap()["required"]);
}

#[test]
fn removing_a_use_or_some_lines_leaves_the_definition() {
    let project = Project::library(2);
    assert_eq!(writes(&project, "remove old_name from the readme"), ["README.md"]);
    assert_eq!(writes(&project, "delete the test for old_name"), ["tests/test_core.py"]);
    assert_eq!(writes(&project, "remove the call to old_name in app/user1.py"), ["app/user1.py"]);
    assert_eq!(writes(&project, "drop support for zero in old_name"), ["lib/core.py"]);
}

#[test]
fn what_a_language_ties_to_a_change_is_written_too() {
    let project = Project::new(
        "
        //- Cargo.toml
        [package]
        name = 'x'
        //- src/lib.rs
        mod motor; mod car;
        //- src/motor.rs
        pub trait Motor { fn go(&self); }
        pub fn tune() {}
        //- src/car.rs
        struct Car;
        impl crate::motor::Motor for Car { fn go(&self) {} }
        //- java/Till.java
        public class Till {}
        //- price.py
        def gross(amount): pass
        //- named.py
        from price import gross
        gross(amount=1)
        //- placed.py
        from price import gross
        gross(1)",
    );
    assert_eq!(
        writes(&project, "add a method stop to trait Motor"),
        ["src/car.rs", "src/motor.rs"]
    );
    assert_eq!(
        writes(&project, "move tune to src/shop.rs"),
        ["src/lib.rs", "src/motor.rs", "src/shop.rs"]
    );
    assert_eq!(writes(&project, "rename Till to Desk"), ["java/Desk.java", "java/Till.java"]);
    assert_eq!(writes(&project, "rename amount to net in gross"), ["named.py", "price.py"]);
}
