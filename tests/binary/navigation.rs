use expect_test::{Expect, expect};

use crate::packing::oversized;
use crate::support::{Project, assert_has, assert_lacks, list, string};

fn check(project: &Project, args: &[&str], expected: Expect) {
    expected.assert_eq(&project.text(&[&["graph"], args].concat()));
}

#[test]
fn callers_come_direct_then_through_a_base_then_possible() {
    let project = Project::shop();
    project.write("shop/gift.py", "from .payment import CardGateway\nclass Gift(CardGateway):\n    def charge(self, amount):\n        super().charge(0)\n");
    check(
        &project,
        &["callers", "CardGateway.charge"],
        expect![[r###"
            ## callers of shop/payment.py#CardGateway.charge (7-8): 2, and 1 possible
            shop/checkout.py
             6 #checkout [through Gateway.charge]: return gateway.charge(cart.total("DE"))
            shop/gift.py
             4 #Gift.charge: super().charge(0)
            ### Possible: not proven, so check each
            shop/checkout.py
             10 #refund [unknown receiver]: return anything.charge(-1)
        "###]],
    );
    // Its own `super` call goes up, and never comes back to it.
    assert_lacks(&project.text(&["graph", "callers", "Gift.charge"]), "super()");
    assert_has(
        &project.text(&["graph", "callers", "Cart.__init__"]),
        "checkout(Cart(), CardGateway())",
    );
}

#[test]
fn a_function_passed_as_a_value_counts_as_called() {
    let project = Project::new(
        "//- a.ts\nfunction square(n) {}\nfunction all(ns) {\n  return ns.map(square);\n}",
    );
    assert_has(
        &project.text(&["graph", "callers", "square"]),
        " 3 #all [as a value]: return ns.map(square);",
    );
    assert_has(&project.text(&["graph", "callees", "all"]), "#square [line 3 as a value]");
}

#[test]
fn the_near_relations_each_list_their_own() {
    let project = Project::shop();
    check(
        &project,
        &["callees", "checkout"],
        expect![[r#"
        ## callees of shop/checkout.py#checkout (5-6): 2
        shop/cart.py
         10 #Cart.total [line 6]: def total(self, country)
        shop/payment.py
         2 #Gateway.charge [line 6]: def charge(self, amount)
    "#]],
    );
    check(
        &project,
        &["references", "Cart.total"],
        expect![[r###"
            ## references of shop/cart.py#Cart.total (10-13): 2
            shop/checkout.py
             6 #checkout: return gateway.charge(cart.total("DE"))
            README.md
             5 #Shop > Prices [mentions]: `Cart.total()` adds the tax.
        "###]],
    );
    check(
        &project,
        &["implementations", "Gateway"],
        expect![[r#"
        ## implementations of shop/payment.py#Gateway (1-3): 1
        shop/payment.py
         6 #CardGateway: class CardGateway(Gateway)
    "#]],
    );
    check(
        &project,
        &["importers", "shop/cart.py"],
        expect![[r#"
        ## importers of shop/cart.py: 2
        shop/checkout.py
         1: from .cart import Cart
        tests/test_checkout.py
         1: from shop.cart import Cart
    "#]],
    );
    check(
        &project,
        &["outline", "shop/cart.py"],
        expect![[r#"
        ## outline of shop/cart.py: 4
        shop/cart.py
         4-13 #Cart: class Cart
         7-8 #Cart.__init__: def __init__(self)
         8-8 #Cart.prices: self.prices = []
         10-13 #Cart.total: def total(self, country)
    "#]],
    );
    check(
        &project,
        &["source", "shop/tax.py:5"],
        expect![[r###"
        ## shop/tax.py#tax_for (4-7)
        def tax_for(amount, country):
            if country not in RATES:
                raise ValueError(f"no rate is known for {country}")
            return amount * RATES[country]
    "###]],
    );
}

#[test]
fn impact_goes_nearest_first_and_names_the_tests() {
    let project = Project::shop();
    check(
        &project,
        &["impact", "tax_for"],
        expect![[r###"
        ## impact of shop/tax.py#tax_for (4-7): 3
        Tests: tests/test_checkout.py
        ### 1 step away
        shop/cart.py
         1: from .tax import tax_for
         13 #Cart.total: return net + tax_for(net, country)
        ### 2 steps away
        shop/checkout.py
         6 #checkout: return gateway.charge(cart.total("DE"))
    "###]],
    );
    check(
        &project,
        &["tests", "shop/tax.py"],
        expect![[r#"
        ## tests of shop/tax.py: 1
        ### 3 steps away
        tests/test_checkout.py
         7 #test_checkout_charges_the_total: assert checkout(Cart(), CardGateway()) == 0
    "#]],
    );
    check(
        &project,
        &["path", "test_checkout_charges_the_total", "tax_for"],
        expect![[r###"
        ## path from tests/test_checkout.py#test_checkout_charges_the_total (6-7): 3 steps
        tests/test_checkout.py
         7 #test_checkout_charges_the_total [calls checkout]: assert checkout(Cart(), CardGateway()) == 0
        shop/checkout.py
         6 #checkout [calls Cart.total]: return gateway.charge(cart.total("DE"))
        shop/cart.py
         13 #Cart.total [calls tax_for]: return net + tax_for(net, country)
    "###]],
    );
    assert_has(
        &project.text(&["graph", "path", "checkout", "CardGateway.charge"]),
        "[overridden by CardGateway.charge]",
    );
    assert_has(&project.text(&["graph", "path", "tax_for", "checkout"]), "no path");
}

#[test]
fn a_diff_is_uncommitted_work_or_a_whole_branch() {
    let project = Project::shop();
    project.run(&["graph", "impact", "--diff"]).fails(1, "cannot compare with `HEAD`");
    project.commit_all();
    project.git(&["switch", "--quiet", "--create", "feature"]);
    project.edit("shop/cart.py", "sum(self.prices)", "sum(self.prices) or 0");
    let uncommitted = project.text(&["graph", "impact", "--diff"]);
    assert_has(&uncommitted, "impact of changes to Cart.total: 1\nTests: tests/test_checkout.py\n");
    project.git(&["commit", "--quiet", "--all", "--message=edit"]);
    assert_has(&project.text(&["graph", "impact", "--diff"]), "no changed code");
    assert_eq!(project.text(&["graph", "impact", "--diff", "main"]), uncommitted);

    std::fs::remove_file(project.root.join("shop/tax.py")).unwrap();
    assert_has(
        &project.text(&["graph", "impact", "--diff"]),
        " 13 #Cart.total [names the removed tax_for]",
    );
    project.run(&["graph", "impact", "--diff=--output=x"]).fails(2, "not a git revision");
}

#[test]
fn namesakes_are_kept_apart_and_a_typo_gets_suggestions() {
    let project = Project::new(
        "
        //- src/main.rs
        mod jobs; mod web; mod cli;
        fn main() { jobs::run(); }
        //- src/jobs.rs
        pub fn run() {}
        //- src/web.rs
        pub fn run() { crate::jobs::run() }
        //- src/cli.rs
        pub fn run() {}",
    );
    check(
        &project,
        &["callers", "run"],
        expect![[r#"
        `run` has 3 definitions.

        ## callers of src/cli.rs#run (1-1): 0

        ## callers of src/jobs.rs#run (1-1): 2
        src/main.rs
         2 #main: fn main() { jobs::run(); }
        src/web.rs
         1 #run: pub fn run() { crate::jobs::run() }

        ## callers of src/web.rs#run (1-1): 0
    "#]],
    );
    for target in
        ["jobs::run", "crate::jobs::run", "src/jobs.rs#run", "src/jobs.rs:1", "jobs.rs:run"]
    {
        let answer = project.json(&["graph", "callers", target, "--path", "src/web.rs"]);
        assert_eq!(
            (&answer["status"], &answer["definitions"][0]["total"]),
            (&"found".into(), &1.into()),
            "{target}"
        );
        assert_eq!(answer["definitions"][0]["id"], "src/jobs.rs#run");
    }
    check(
        &project,
        &["callers", "runn"],
        expect![[r#"
        `runn` was not found. Did you mean: run?
    "#]],
    );
    check(
        &project,
        &["source", "run"],
        expect![[r#"
        ## `run` is ambiguous; ask again with `path#name`: 3
        src/cli.rs
         1 #run: pub fn run()
        src/jobs.rs
         1 #run: pub fn run()
        src/web.rs
         1 #run: pub fn run()
    "#]],
    );
    assert_has(
        &project.text(&["graph", "source", "run", "--path", "src/cli.rs"]),
        "## src/cli.rs#run (1-1)",
    );
    assert_eq!(project.json(&["graph", "callers", "db::run"])["status"], "notFound");
}

#[test]
fn pages_cover_every_result_once() {
    let project = oversized();
    let (mut offset, mut callers) = (Some(0), std::collections::BTreeSet::new());
    while let Some(at) = offset {
        let page = project.json(&[
            "graph",
            "callers",
            "normalize",
            "--max-tokens",
            "20000",
            "--offset",
            &at.to_string(),
        ]);
        assert!(
            list(&page["definitions"][0]["results"])
                .iter()
                .all(|caller| callers.insert(string(&caller["id"])))
        );
        offset = page["nextOffset"].as_u64();
    }
    assert_eq!(callers.len(), 5_000);
    assert_has(&project.text(&["graph", "callers", "normalize"]), "more: ask again with `offset` ");
    let first = project.text(&["graph", "source", "Ledger"]);
    let rest = first.rsplit('`').nth(1).unwrap();
    assert!(project.text(&["graph", "source", rest]).starts_with(&format!("## {rest} ")), "{rest}");
    assert_lacks(&project.text(&["graph", "outline", "Ledger"]), "secret_sauce");
}

#[test]
fn pictures_show_files_or_the_symbols_around_a_target() {
    let project = Project::shop();
    check(
        &project,
        &["export", "Cart.total", "--format", "mermaid"],
        expect![[r#"
        flowchart LR
          n0["shop/cart.py#35;Cart.prices"]
          n1["shop/cart.py#35;Cart.total"]
          n2["shop/checkout.py#35;checkout"]
          n3["shop/tax.py#35;tax_for"]
          n1 -->|references| n0
          n1 -->|calls| n3
          n2 -->|calls| n1
    "#]],
    );
    assert_has(
        &project.text(&["graph", "export", "--format", "dot"]),
        "n3 -> n7 [label=\"calls\"];",
    );
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_pictures() {
    let project = Project::new("//- a\"] --> <b>\\.py");
    assert_has(
        &project.text(&["graph", "export", "--format", "mermaid"]),
        "n0[\"a#34;#93; --#62; #60;b#62;#92;.py\"]",
    );
    assert_has(
        &project.text(&["graph", "export", "--format", "dot"]),
        r#"n0 [label="a\"] --> <b>\\.py"];"#,
    );
}

#[test]
fn inherited_constructors_and_implementations_have_their_callers() {
    let project = Project::new(
        "
        //- a.py
        class Base:
            def __init__(self): pass
        class Kid(Base): pass
        Kid()
        //- A.java
        interface Job { void go(); }
        class Worker { public void go() {} }
        class Both extends Worker implements Job { void use(Job job) { job.go(); } }",
    );
    assert_has(&project.text(&["graph", "callers", "Base.__init__"]), " 4 [through Kid]: Kid()");
    assert_has(&project.text(&["graph", "callers", "Worker.go"]), "#Both.use [through Job.go]");
    assert_has(&project.text(&["graph", "callers", "Both.use"]), "framework, are not seen");
}

#[test]
fn a_test_written_as_a_callback_is_shown_by_its_call() {
    let project = Project::new(
        "//- add.ts\nexport function add() {}\n//- add.test.ts\nimport { add } from './add';\nit('adds', () => add());",
    );
    assert_has(&project.text(&["graph", "tests", "add"]), " 2: it('adds', () => add());");
}

#[test]
fn targets_can_be_written_as_answers_and_imports_write_them() {
    let project = Project::shop();
    for (target, id) in [
        ("shop.cart", "shop/cart.py"),
        ("#Cart.total", "shop/cart.py#Cart.total"),
        ("shop/cart.py:11-12", "shop/cart.py#Cart.total"),
    ] {
        assert_eq!(project.json(&["graph", "references", target])["definitions"][0]["id"], id);
    }
}

#[test]
fn a_diff_blames_a_removed_line_on_its_symbol_and_passes_over_unindexed_files() {
    let project = Project::new(
        r#"
        //- a.py
        def first(): pass
        @cached
        def second(): pass
        //- gen.py
        def generated(): pass
        //- graphflow.config.json
        {"graphPolicy": {"exclude": ["gen.py"]}}"#,
    );
    project.commit_all();
    project.edit("a.py", "@cached\n", "");
    project.edit("gen.py", "pass", "return");
    assert_has(&project.text(&["graph", "impact", "--diff"]), "changes to first, second: 0");
}

#[test]
fn a_test_is_found_behind_thousands_of_callers() {
    let project = oversized();
    project
        .write("test_one.py", "from callers.c7 import caller_7_7\ndef test_one(): caller_7_7()\n");
    assert_has(&project.text(&["graph", "impact", "normalize"]), "Tests: test_one.py");
}

#[test]
fn a_diff_runs_no_filter() {
    let project = Project::shop();
    project.write(".gitattributes", "*.py filter=a=b\n");
    project.commit_all();
    project.git(&["config", "filter.a=b.clean", "touch ran; cat"]);
    project.git(&["config", "filter.a=b.required", "true"]);
    project.edit("shop/tax.py", "no rate is known", "unknown");
    assert_has(&project.text(&["graph", "impact", "--diff", "HEAD"]), "tax_for");
    assert!(!project.root.join("ran").exists());
}
