use crate::support::{Project, assert_has, assert_lacks, list, string};

fn best_file(project: &Project, query: &str) -> String {
    string(&project.json(&["search", query])["files"][0]["path"])
}

#[test]
fn a_name_a_few_words_and_a_report_find_the_same_code() {
    let project = Project::shop();
    let report = "Checkout crashes for France\n\nTraceback (most recent call last):\n  \
                  File \"/srv/shop/cart.py\", line 13, in total\n  File \"/srv/shop/tax.py\", line 6, in tax_for\n\
                  ValueError: no rate is known for FR";
    for query in ["tax_for", "taxFor", "tax.tax_for", "unknown rate for a country", report] {
        assert_eq!(project.best_symbol(query), "shop/tax.py:4-7 tax_for", "{query}");
    }
}

#[test]
fn query_text_is_never_syntax() {
    let project = Project::new(
        "//- a.py\ndef store(password):\n    salt = 1\n    return hashing(salt)\n//- b.py\nother = 1",
    );
    for query in [
        "password hashing",
        "hashing xyzzy of a password",
        "a::b password",
        "it's a password",
        "x-y password?",
        "NOT password",
        "\" password*",
    ] {
        assert_eq!(best_file(&project, query), "a.py", "{query}");
    }
    for query in
        ["\"", "NOT", "*", "a::b", "why?", "(", "'; DROP TABLE files; --", "NEAR(a b)", "^", ":"]
    {
        let ran = project.run(&["search", query, "--json"]);
        assert_eq!(
            (ran.stdout.as_str(), ran.stderr.as_str()),
            ("{\"files\":[],\"symbols\":[]}\n", ""),
            "{query}"
        );
    }
}

#[test]
fn other_scripts_and_odd_paths_are_found_by_search_and_context_alike() {
    let project = Project::new(
        "
        //- 订单/支付.py
        def 计算总价(items):
            return sum(items)
        //- app/(shop)/[id]/page.tsx
        export function ProductPage() {}
        //- cv #1.py
        def résumé(): pass",
    );
    project.commit_all();
    for (query, anchor) in [
        ("计算总价", "订单/支付.py#计算总价"),
        ("总价", "订单/支付.py#计算总价"),
        ("订单的总价在哪里计算？", "订单/支付.py#计算总价"),
        ("resume", "cv #1.py#résumé"),
        ("product page", "app/(shop)/[id]/page.tsx#ProductPage"),
    ] {
        assert_eq!(best_file(&project, query), anchor.rsplit_once('#').unwrap().0);
        assert_eq!(project.json(&["context", "preview", query])["anchors"][0]["id"], anchor);
        assert_has(
            &project.text(&["context", "preview", "--anchors", anchor]),
            anchor.rsplit_once('#').unwrap().1,
        );
    }
    assert_has(&project.text(&["search", "page", "--path", "app/(shop)/[id]"]), "page.tsx");
}

#[test]
fn docs_are_found_by_section_and_other_text_by_file() {
    let project = Project::shop();
    assert_eq!(project.best_symbol("docs about prices"), "README.md:3-5 Shop > Prices");
    assert_has(
        &project.text(&["context", "preview", "autoscaling"]),
        "## deploy/app.yml#L1-2 (1-2)\nreplicas: 3\nautoscaling: enabled",
    );
}

#[test]
fn source_outranks_tests_unless_tests_are_asked_for() {
    let project = Project::shop();
    assert_eq!(best_file(&project, "checkout charges the total"), "shop/checkout.py");
    assert_eq!(best_file(&project, "tests for checkout"), "tests/test_checkout.py");
}

#[test]
fn a_lone_definition_is_not_buried_by_a_crowd_that_shares_its_words() {
    let project =
        Project::new("//- api/orders.py\ndef cancel_order(order):\n    order.state = 'cancelled'");
    for number in 0..200 {
        let next = (number + 1) % 200;
        let view = format!(
            "import {{ View{next} }} from './view{next}';\nexport function View{number}() {{ View{next}('cancel order'); }}\n"
        );
        project.write(format!("ui/view{number}.ts"), view);
    }
    project.write(
        "tests/test_orders.py",
        "def test_cancel_order():\n    cancel_order(cancel_order(cancel_order))\n",
    );
    for query in ["cancel_order", "cancel an order"] {
        assert_eq!(project.best_symbol(query), "api/orders.py:1-2 cancel_order");
        assert_eq!(
            project.text(&["context", "preview", query]),
            project.text(&["context", "preview", query])
        );
    }
}

#[test]
fn explained_shares_add_up_to_the_score_and_the_limit_holds() {
    let project = Project::shop();
    let found = project.json(&["search", "cart total with tax", "--explain", "--limit", "3"]);
    for hits in [list(&found["files"]), list(&found["symbols"])] {
        assert_eq!(hits.len(), 3);
        for hit in hits {
            let sum: f64 =
                list(&hit["signals"]).iter().map(|signal| signal["share"].as_f64().unwrap()).sum();
            assert!((sum - hit["score"].as_f64().unwrap()).abs() < 1e-4, "{hit}");
        }
    }
    assert_has(&project.text(&["search", "cart total with tax", "--explain"]), "pageRank");
}

/// Two functions with the same words, in an order that only the first puts into its message.
#[test]
fn a_quoted_message_leads_to_the_template_that_builds_it() {
    let project = Project::new(
        "
        //- a.py
        def describe(table):
            # A required column of a table may be missing: expected, but not found.
            return table.required.column.missing.expected.found
        //- b.py
        def check(self, wanted):
            raise ValueError(f'{self.kind} is missing the required column {wanted}: expected {a} but found {b}')",
    );
    let report = "Crash on load\nValueError: Table is missing the required column 'time': expected 3 but found 2";
    assert_eq!(project.best_symbol(report), "b.py:1-2 check");
    assert_has(&project.text(&["search", report, "--explain"]), "message");
}

#[test]
fn a_public_name_leads_to_the_code_behind_it() {
    let project = Project::new(
        "
        //- lib/__init__.py
        from .api import publish
        //- lib/api.py
        from .wire import Frame
        def publish(x): return Frame(x)
        //- lib/wire.py
        from .bits import squeeze
        class Frame:
            def __init__(self, x): self.x = squeeze(x)
        //- lib/bits.py
        def squeeze(x): return x & 255
        def unrelated(x): return x",
    );
    let found = project.text(&["search", "lib.publish() loses data"]);
    assert_has(&found, "function squeeze");
    assert_lacks(&found, "unrelated");
}

#[test]
fn a_template_does_not_steer_a_report() {
    let project = Project::shop();
    project.write(
        "shop/about.py",
        "def versions():\n    return platform.system(), numpy, pandas, screenshots\n",
    );
    let report = "Wrong rate\n<!-- add screenshots -->\n**Screenshots**\n- [x] I have checked numpy\n\
                  pandas: 2.1.0\n### Environment\nplatform.system() is Linux\n### Steps\nuse the gateway";
    let found = project.text(&["search", report]);
    assert_lacks(&found, "about.py");
    assert_has(&found, "payment.py");
}

#[test]
fn a_chinese_question_finds_comments_and_the_names_in_it() {
    let project = Project::shop();
    project.write(
        "shop/stock.py",
        "def reserve(item):\n    # 扣减库存，防止超卖\n    item.left -= 1\n",
    );
    assert_eq!(project.best_symbol("怎样防止库存超卖？"), "shop/stock.py:1-3 reserve");
    for query in ["请修复tax_for函数的问题", "为什么在shop/tax.py:6报错"] {
        assert_eq!(project.best_symbol(query), "shop/tax.py:4-7 tax_for");
    }
}

#[test]
fn built_javascript_ranks_below_its_typescript() {
    let source = "export function parseLimit(text) { return +text; }";
    let project =
        Project::new(&format!("//- p/lib/a/limit.js\n{source}\n//- p/src/a/limit.ts\n{source}"));
    assert_eq!(best_file(&project, "parse the limit"), "p/src/a/limit.ts");
}

#[test]
fn an_identifier_with_no_definition_leads_to_where_it_is_spelt_out() {
    let project = Project::new(
        "
        //- pool.py
        def pool_size(max_size):
            return max(max_size, pool_size.size) if max_size else pool_size.max
        //- start.py
        def start(environ):
            return environ['MAX_POOL_SIZE']",
    );
    assert_eq!(project.best_symbol("MAX_POOL_SIZE"), "start.py:1-2 start");
    let pack = project.text(&["context", "preview", "MAX_POOL_SIZE"]);
    assert_has(&pack, "Where it is used:\n\n## start.py#start");
    assert!(!pack.contains("## pool.py"), "{pack}");
}

#[test]
fn a_sentence_leads_to_where_it_stands_word_for_word() {
    let project = Project::new(
        "
        //- texts.py
        NO_APP = 'Working outside of application context.'
        //- context.py
        def application_context(working, outside):
            if outside and working: return application_context(outside, working)",
    );
    assert_eq!(
        project.best_symbol("Working outside of application context."),
        "texts.py:1-1 NO_APP"
    );
    assert_has(
        &project.text(&["context", "preview", "tests for the context"]),
        "No test file matches",
    );
}
