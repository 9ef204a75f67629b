use expect_test::expect;
use serde_json::Value;

use crate::support::{Project, assert_has, assert_lacks, list, string, tokens};

fn preview(project: &Project, args: &[&str]) -> Value {
    project.json(&[&["context", "preview"], args].concat())
}

/// A class of 3,000 lines, and a function with 5,000 callers.
pub fn oversized() -> Project {
    let project = Project::new("//- util.py\ndef normalize(value):\n    return value");
    let methods: String = (0..1_000).map(|n| format!("    def entry_{n}(self, value):\n        secret_sauce = value + {n}\n        return secret_sauce\n")).collect();
    project.write("ledger.py", format!("class Ledger:\n{methods}"));
    for file in 0..50 {
        let callers: String =
            (0..100).map(|n| format!("def caller_{file}_{n}():\n    normalize({n})\n")).collect();
        project
            .write(format!("callers/c{file}.py"), format!("from util import normalize\n{callers}"));
    }
    project
}

/// Follows the headings and gap markers, and compares each quoted line with the file's.
fn assert_quotes_are_exact(project: &Project, pack: &Value) {
    let text = string(&pack["text"]);
    for anchor in list(&pack["anchors"]).iter().filter(|anchor| anchor["layer"] == "L1") {
        let source = project.read(&string(&anchor["path"]));
        let source: Vec<&str> = source.lines().collect();
        let (mut line, end) = (
            anchor["startLine"].as_u64().unwrap() as usize,
            anchor["endLine"].as_u64().unwrap() as usize,
        );
        let mut quoted = text
            .split_once(&format!("## {} ({line}-{end})\n", string(&anchor["id"])))
            .unwrap()
            .1
            .lines();
        while line <= end {
            match quoted.next().unwrap() {
                gap if gap.starts_with(&format!("[… {line}-")) => {
                    line = gap.trim_end_matches(']').rsplit('-').next().unwrap().parse().unwrap()
                }
                shown => assert_eq!(shown, source[line - 1]),
            }
            line += 1;
        }
    }
}

#[test]
fn a_pack_has_source_then_places_then_modules() {
    expect![[r###"
        ## shop/cart.py#Cart.total (10-13)
            def total(self, country):
                """The sum of all prices, with tax."""
                net = sum(self.prices)
                return net + tax_for(net, country)

        ## Related
        shop/checkout.py
         #checkout(cart: Cart, gateway: Gateway) 5-6, calls total
        shop/tax.py
         #tax_for(amount, country) 4-7, called by total

        ## Modules
        shop/ 1 of 5 files match

        For more, pass `path#name` or `path#L10-40` as `anchors`.
    "###]]
    .assert_eq(&Project::shop().text(&["context", "preview", "Cart.total"]));
}

#[test]
fn no_budget_is_ever_passed_and_quotes_are_exact() {
    let project = oversized();
    for query in ["Ledger", "normalize a value in a ledger entry"] {
        for budget in [1, 30, 200, 500, 1_500, 20_000] {
            let pack = preview(&project, &[query, "--max-tokens", &budget.to_string()]);
            let text = string(&pack["text"]);
            assert_eq!(pack["tokens"], tokens(&text));
            assert!(tokens(&text) <= budget, "{query} at {budget}");
            assert_quotes_are_exact(&project, &pack);
            if budget >= 200 {
                assert_eq!(pack["anchors"][0]["layer"], "L1");
                assert_has(&text, "as `anchors`");
            }
        }
    }
}

#[test]
fn savings_are_stated_against_the_quoted_files() {
    let project = oversized();
    let pack = preview(&project, &["Ledger.entry_7", "--max-tokens", "200"]);
    let whole = tokens(project.read("ledger.py").trim_end());
    assert_eq!(
        (&pack["wholeFileTokens"], &pack["savedTokens"]),
        (&whole.into(), &(whole - tokens(&string(&pack["text"]))).into())
    );
}

#[test]
fn a_long_function_keeps_its_signature_and_the_lines_that_match() {
    let steps = |range: std::ops::Range<u32>| {
        range.map(|n| format!("    step_{n}(state)\n")).collect::<String>()
    };
    let project = Project::new("");
    project.write(
        "long.py",
        format!(
            "def migrate(state):\n{}    raise Timeout('replica lagged')\n{}",
            steps(0..300),
            steps(300..600)
        ),
    );
    let pack = preview(&project, &["replica lagged", "--max-tokens", "200"]);
    assert_has(&string(&pack["text"]), "def migrate(state):\n[… 2-");
    assert_has(
        &string(&pack["text"]),
        "    step_299(state)\n    raise Timeout('replica lagged')\n    step_300(state)\n",
    );
    assert_eq!(pack["truncated"], true);
}

#[test]
fn following_the_cursor_yields_every_line_once() {
    let project = oversized();
    let (mut next, mut lines) = (Some("ledger.py#Ledger".to_owned()), Vec::new());
    while let Some(anchor) = next {
        let text =
            string(&preview(&project, &["--anchors", &anchor, "--max-tokens", "6000"])["text"]);
        assert!(tokens(&text) <= 6_000);
        lines.extend(
            text.lines().skip(1).take_while(|line| !line.starts_with("[… ")).map(str::to_owned),
        );
        next = text
            .split_once("Next, ask for `")
            .map(|(_, rest)| rest.split('`').next().unwrap().to_owned());
    }
    assert_eq!(lines, project.read("ledger.py").lines().collect::<Vec<_>>());
}

#[test]
fn every_anchor_expands_and_survives_edits() {
    let project = Project::shop();
    let pack = preview(&project, &["cart total with tax"]);
    project.edit("shop/cart.py", "class Cart", "EMPTY = 0\nclass Cart");
    for anchor in list(&pack["anchors"]) {
        assert_has(
            &string(&preview(&project, &["--anchors", &string(&anchor["id"])])["text"]),
            &string(&anchor["path"]),
        );
    }
    let both = preview(
        &project,
        &["--anchors", "shop/cart.py#Cart.total", "--anchors", "shop/tax.py#L1-1"],
    );
    assert_has(&string(&both["text"]), "(11-14)\n    def total");
    assert!(string(&both["text"]).ends_with("RATES = {\"DE\": 0.19}"));
}

#[test]
fn path_focus_and_exclude_steer_the_pack() {
    let project = Project::new(
        "//- a/save.py\ndef save(): return 'first'\n//- b/save.py\ndef save(): return 'second'",
    );
    let text = |args: &[&str]| string(&preview(&project, &[&["save"], args].concat())["text"]);
    assert!(text(&[]).starts_with("## a/save.py"));
    assert!(text(&["--focus", "b/save.py"]).starts_with("## b/save.py"));
    assert_lacks(&text(&["--path", "b"]), "a/save.py");
    assert_lacks(&text(&["--exclude", "a/save.py#save"]), "first");
    assert_has(&text(&["--exclude", "a", "--exclude", "b"]), "already read");
}

#[test]
fn quotas_cap_each_layer() {
    let project = Project::shop();
    project.write(
        "graphflow.config.json",
        r#"{"graphPolicy": {"layerQuota": {"l1": 1, "l2": 2, "l3": 0}}}"#,
    );
    let pack = preview(&project, &["cart total with tax"]);
    assert_eq!(
        list(&pack["anchors"]).iter().map(|anchor| string(&anchor["layer"])).collect::<Vec<_>>(),
        ["L1", "L2", "L2"]
    );
}

#[test]
fn no_match_says_so_and_is_not_padded() {
    let pack = preview(&Project::shop(), &["xyzzy"]);
    assert_has(&string(&pack["text"]), "No indexed code matches");
    assert!(list(&pack["anchors"]).is_empty());
}

#[test]
fn a_question_about_the_whole_gets_a_map_led_by_what_is_most_used() {
    let project = Project::shop();
    let map = project.text(&["context", "map"]);
    expect![[r#"
        shop/ (6 files)
         tax.py: tax_for
         cart.py: Cart
         payment.py: CardGateway, Gateway
         checkout.py: checkout, refund
        shop/security/ (1 file)
         csrf.py: check_csrf_token

        For more, pass `path#name` or `path#L10-40` as `anchors`.
    "#]]
    .assert_eq(&map);
    assert_eq!(project.text(&["context", "preview", "How is this project laid out?"]), map);
    assert_has(
        &project.text(&["context", "preview", "how is the tax code structured?"]),
        "def tax_for",
    );
    let small = oversized().text(&["context", "map", "--max-tokens", "80"]);
    assert!(tokens(small.trim_end()) <= 80);
    assert_has(&small, " util.py: normalize\n");
}

#[test]
fn a_pack_says_when_it_is_only_the_closest() {
    let text = |query| string(&preview(&Project::shop(), &[query])["text"]);
    assert!(text("cart_discount").starts_with("No definition is named `cart_discount`."));
    assert!(
        text("kafka consumer for the cart").starts_with("No indexed file says: kafka, consumer.")
    );
    assert!(text("the total of the cart").starts_with("## "));
}

#[test]
fn a_budget_too_small_for_source_gets_a_map_of_the_best_places() {
    let project = Project::shop();
    let text = |budget| {
        string(&preview(&project, &["cart total with tax", "--max-tokens", budget])["text"])
    };
    assert!(text("30").starts_with("shop/cart.py#Cart.total\nshop/tax.py#tax_for"));
    assert_has(&text("140"), "net = sum(self.prices)");
}

#[test]
fn of_two_equal_hits_the_one_joined_to_the_best_is_quoted() {
    let project = Project::new(
        "
        //- graphflow.config.json
        {\"graphPolicy\": {\"layerQuota\": {\"l1\": 2}}}
        //- a.py
        def first(parcel): return parcel.weight
        //- b.py
        from main import parcel_weight as f
        def second(parcel): return f(parcel.weight)
        //- main.py
        def parcel_weight(parcel): return parcel.weight",
    );
    let pack = preview(&project, &["parcel weight"]);
    assert_eq!(
        [0, 1].map(|at| string(&pack["anchors"][at]["id"])),
        ["main.py#parcel_weight", "b.py#second"]
    );
}

#[test]
fn the_adaptive_budget_follows_the_width_of_the_task() {
    let project = oversized();
    project.write(
        "graphflow.config.json",
        r#"{"graphPolicy": {"compression": {"enableAdaptiveBudget": true}}}"#,
    );
    let budget = |args: &[&str]| preview(&project, args)["maxTokens"].as_u64().unwrap();
    assert_eq!(budget(&["Ledger"]), 600);
    assert_eq!(budget(&["a ledger entry"]), 1_500);
    assert_eq!(budget(&["update each caller"]), 4_500);
    assert_eq!(budget(&["update each caller", "--max-tokens", "700"]), 700);
}
