//! Providers: their wire formats, their failures, and what they may cost.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::provider::{Act, KEY, Provider, describe};
use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, assert_lacks, list, string};

const ONE: [&str; 5] = ["graph", "enrich", "--limit", "1", "--json"];

fn answer(ran: &Ran) -> Value {
    assert_lacks(&format!("{}{}", ran.stdout, ran.stderr), KEY);
    serde_json::from_str(&ran.stdout).unwrap()
}

fn shop_with(first: &Provider, second: &Provider) -> Project {
    let project = Project::shop();
    project.configure(json!({
        "providers": { "openai": first.keys(), "anthropic": second.keys() },
        "graphPolicy": { "reranking": { "enabled": true } },
    }));
    project
}

fn stored_bytes(folder: &std::path::Path) -> String {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .map(|path| match path.is_dir() {
            true => stored_bytes(&path),
            false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
        })
        .collect()
}

#[test]
fn each_provider_is_spoken_to_in_its_own_format() {
    for (name, variable, base, model, extra, value) in [
        ("openai", "OPENAI", "/v1", "gpt-6-luna", "/temperature", json!(0.1)),
        ("anthropic", "ANTHROPIC", "", "claude-haiku-4-5", "/temperature", json!(0.1)),
        (
            "bailian",
            "DASHSCOPE",
            "/compatible-mode/v1",
            "qwen3.6-flash",
            "/enable_thinking",
            json!(false),
        ),
        (
            "doubao",
            "DOUBAO",
            "/api/v3/",
            "doubao-seed-2-1-turbo-260628",
            "/thinking/type",
            json!("disabled"),
        ),
        (
            "openbmb",
            "GRAPHFLOW_OPENBMB",
            "/v1",
            "minicpm5-1b",
            "/chat_template_kwargs/enable_thinking",
            json!(false),
        ),
    ] {
        let (project, provider) =
            (Project::shop(), Provider::doing(Act::say("<think>Hm.</think>Adds up.")));
        let ran = Ran::of(
            project
                .command(&ONE)
                .env(format!("{variable}_API_KEY"), KEY)
                .env(format!("{variable}_BASE_URL"), format!("{}{base}", provider.origin))
                .env("HTTP_PROXY", &Provider::doing(Act::bytes(502, "")).origin),
        );
        let (report, seen) = (answer(&ran), &provider.seen()[0]);
        assert_eq!(report["models"], json!([format!("{name}/{model}")]), "{}", ran.stderr);
        assert_eq!([&report["usage"]["inputTokens"], &report["usage"]["outputTokens"]], [100, 10]);
        let limit = if name == "openai" { "max_completion_tokens" } else { "max_tokens" };
        assert_eq!((&seen.body["model"], &seen.body[limit]), (&json!(model), &json!(64)));
        assert_eq!(seen.body.pointer(extra), Some(&value));
        let roles: Vec<String> =
            list(&seen.body["messages"]).iter().map(|one| string(&one["role"])).collect();
        if name == "anthropic" {
            let headers =
                ["x-api-key", "anthropic-version", "authorization"].map(|name| seen.header(name));
            assert_eq!((&*seen.path, headers), ("/v1/messages", [KEY, "2023-06-01", ""]));
            assert!(roles == ["user"] && seen.body["system"].is_string());
        } else {
            assert_eq!(seen.path, format!("{}/chat/completions", base.trim_end_matches('/')));
            assert_eq!(seen.header("authorization"), format!("Bearer {KEY}"));
            assert_eq!(roles, ["system", "user"]);
        }
        assert_has(&project.text(&["search", "adds up"]), "≈ Adds up.");
    }
}

#[test]
fn any_compatible_server_needs_no_key_and_may_refuse_the_options() {
    let provider = Provider::start(|seen| match seen.body.get("temperature") {
        _ if seen.path == "/api/chat" => Act::bytes(404, "404 page not found"),
        Some(_) => Act::error(400, "unsupported_parameter"),
        None => describe(seen),
    });
    let project = Project::shop();
    for (name, base) in [("ollama", ""), ("mine", "/v1")] {
        let keys = json!({ "baseUrl": format!("{}{base}", provider.origin) });
        project.configure(json!({ "providers": { name: keys } }));
        project.run(&ONE).fails(1, &format!("set providers.{name}.model"));
        project.configure(json!({ "providers": { name: keys }, "tiers": { "economy": { "provider": name, "model": "q:7b" } } }));
        assert_eq!(project.json(&["graph", "enrich", "--limit", "2"])["enrichedCount"], 2);
    }
    let mut seen = provider.seen();
    seen.retain(|seen| seen.path != "/api/chat");
    assert_eq!(seen.len(), 6);
    assert!(seen.iter().all(|seen| {
        (&*seen.path, seen.header("authorization")) == ("/v1/chat/completions", "")
            && seen.body["model"] == "q:7b"
    }));
}

#[test]
fn every_failure_ends_in_a_fallback_or_a_clear_message() {
    let elsewhere = Provider::helpful();
    let failures = [
        (Act::error(401, "invalid_api_key"), 1, "HTTP 401 invalid_api_key: the key was refused"),
        (Act::error(404, "model_not_found"), 1, "set tiers.economy.model"),
        (Act::error(429, "insufficient_quota"), 1, "out of credit"),
        (Act::error(400, "Arrearage"), 1, "out of credit"),
        (
            Act::json(400, json!({ "error": { "message": "Your credit balance is too low" } })),
            1,
            "out of credit",
        ),
        (Act::error(429, "rate_limit").with("retry-after", 600), 1, "limiting the rate"),
        (Act::error(500, KEY).with("retry-after-ms", 1), 3, "HTTP 500: it is failing"),
        (Act::error(529, "overloaded_error").with("retry-after-ms", 1), 3, "HTTP 529"),
        (Act::bytes(307, "").with("location", &elsewhere.origin), 1, "no redirect is followed"),
        (Act::Endless, 1, "no chat completion"),
        (Act::Hang, 1, "no answer within 700 ms"),
        (Act::BreakOff(Box::new(Act::say("Adds up.")), 9), 3, "broke off"),
        (Act::bytes(200, format!("<html>{KEY}")), 1, "no chat completion"),
        (
            Act::bytes(200, *b"{\"choi\xff").with("content-type", "application/json"),
            1,
            "no chat completion",
        ),
        (Act::json(200, json!({ "choices": [], "content": 7 })), 1, "no chat completion"),
    ];
    std::thread::scope(|scope| {
        for (act, tries, said) in &failures {
            scope.spawn(move || {
                for (name, other) in [("openai", "anthropic"), ("anthropic", "doubao")] {
                    let (project, failing, sound) =
                        (Project::shop(), Provider::doing(act.clone()), Provider::helpful());
                    let mut keys = failing.keys();
                    keys["timeoutMs"] = json!(if matches!(act, Act::Hang) { 700 } else { 60_000 });
                    let ran = project.configure(json!({ "providers": { name: keys } })).run(&ONE);
                    assert_eq!(
                        (ran.code, &answer(&ran)["enrichedCount"]),
                        (Some(1), &json!(0)),
                        "{said}"
                    );
                    assert_has(&ran.stderr, said);
                    assert!(matches!(act, Act::Hang) || failing.seen().len() == *tries, "{said}");

                    std::fs::remove_file(project.home.join(".graphflow/usage.db")).unwrap();
                    let ran = project
                        .configure(json!({ "providers": { name: keys, other: sound.keys() } }))
                        .run(&ONE);
                    assert_has(&answer(&ran)["models"].to_string(), other);
                    assert_has(&ran.stderr, said);
                    for folder in [&project.home, &project.root] {
                        assert_lacks(&stored_bytes(&folder.join(".graphflow")), KEY);
                    }
                }
            });
        }
    });
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn retry_after_is_obeyed_by_every_process() {
    let provider = Provider::start(|seen| match seen.number {
        0 => Act::error(429, "insufficient_quota").with("retry-after", 1),
        1 => describe(seen),
        _ => Act::error(429, "Throttling.RateQuota").with("retry-after", 900),
    });
    let project = Project::shop();
    project.configure(json!({ "providers": { "bailian": provider.keys() } }));
    assert_eq!(answer(&project.run(&ONE))["enrichedCount"], 1);
    let seen = provider.seen();
    assert!(seen[1].when - seen[0].when >= Duration::from_secs(1));
    assert_has(&project.run(&ONE).stderr, "HTTP 429 Throttling.RateQuota");
    assert_has(&project.run(&ONE).stderr, "it is resting");
    assert_eq!(provider.seen().len(), 3);
}

#[test]
fn a_failing_provider_rests_until_it_is_mended_or_asked_for() {
    let (first, second) =
        (Provider::doing(Act::error(401, "no")), Provider::doing(Act::say("[1]")));
    let project = shop_with(&first, &second);
    for query in ["cart total", "tax for country"] {
        project.text(&["search", query]);
    }
    assert_eq!([first.seen().len(), second.seen().len()], [1, 2]);

    first.turn(describe);
    second.turn(|_| Act::error(403, "no"));
    assert_has(&answer(&project.run(&ONE))["models"].to_string(), "openai");
    first.turn(|_| Act::error(401, "no"));
    assert_has(&project.run(&["search", "cart total"]).stderr, "not reranked");
    let mut config = first.config(json!({ "reranking": { "enabled": true } }));
    config["providers"]["openai"]["apiKey"] = json!("another");
    project.configure(config).text(&["search", "cart total"]);
    assert_eq!(first.seen().len(), 2);
}

#[test]
fn fallback_keeps_to_the_priority_and_to_what_the_user_named() {
    let [broken, second, third] =
        [Act::error(401, "no"), Act::say("Adds up."), Act::say("Adds up.")].map(Provider::doing);
    let by = |config: Value| {
        let project = Project::shop();
        let mut command = project.configure(config).command(&ONE);
        let ran = Ran::of(
            command.env("ANTHROPIC_API_KEY", KEY).env("ANTHROPIC_BASE_URL", &second.origin),
        );
        string(&answer(&ran)["models"][0])
    };
    let mut config = json!({ "providers": { "openai": broken.keys() }, "tiers": { "economy": { "provider": "openai", "model": "o" } } });
    assert_eq!(by(config.clone()), "");
    config["providers"]["doubao"] = third.keys();
    config["routingPolicy"] = json!({ "providerPriority": ["doubao", "anthropic"] });
    assert_has(&by(config.clone()), "doubao/doubao-");
    config["routingPolicy"]["enableDynamicRouting"] = json!(false);
    assert_eq!(by(config.clone()), "");
    assert!(second.seen().is_empty());
    config["routingPolicy"] = json!({ "providerPriority": ["anthropic", "doubao"] });
    assert_eq!(by(config), "anthropic/claude-haiku-4-5");
}

#[test]
fn a_models_name_is_sent_as_it_is_written() {
    let (project, provider) = (Project::shop(), Provider::helpful());
    for (name, model) in
        [("bailian", "qwen-max"), ("openai", "ft:gpt-5:org::id"), ("anthropic", "claude-high")]
    {
        project.configure(json!({ "providers": { name: provider.keys() }, "tiers": { "economy": { "model": model } } }));
        project.text(&ONE);
        let body = provider.seen().pop().unwrap().body;
        assert_eq!(
            (&body["model"], body.get("reasoning_effort"), body.get("thinking")),
            (&json!(model), (name == "openai").then(|| json!("none")).as_ref(), None)
        );
    }
}

#[test]
fn no_slip_or_stray_key_leads_code_elsewhere() {
    let (stray, broken, project) =
        (Provider::helpful(), Provider::doing(Act::error(401, "no")), Project::shop());
    let enrichment = |keys: Value| json!({ "graphPolicy": { "semanticEnrichment": keys } });
    for (config, said) in [
        (
            enrichment(json!({ "provider": "ollama", "model": "m", "baseUrl": broken.origin })),
            "it needs a key",
        ),
        (enrichment(json!({ "backend": "local", "baseUrl": stray.origin })), "model download"),
        (json!({ "tiers": { "economy": { "provider": "olama" } } }), "spelling"),
        (json!({ "budgetPolicy": { "dailyCostCap": "1" } }), "config.json:1: "),
        (
            json!({ "providers": { "openbmb": { "commandPath": "bin/server" } } }),
            "must be a full path",
        ),
    ] {
        let mut command = project.configure(config).command(&ONE);
        Ran::of(command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", &stray.origin))
            .stops_with(said);
    }
    assert!(stray.seen().is_empty());
}

#[test]
fn a_tier_on_this_machine_leaves_it_only_by_a_stated_priority() {
    let project = Project::shop();
    let mut config = json!({ "providers": { "openai": { "apiKey": KEY } }, "tiers": { "economy": { "provider": "openbmb" } } });
    let worker = |config: &Value| {
        project.configure(config.clone()).json(&["route", "diagnose", "--no-probe"])["worker"]["provider"].clone()
    };
    assert_eq!(worker(&config), Value::Null);
    config["routingPolicy"] = json!({ "providerPriority": ["openai"] });
    assert_eq!(worker(&config), "openai");
}

#[test]
fn a_longer_time_out_ends_the_rest_from_a_shorter_one() {
    let (project, provider) = (Project::shop(), Provider::doing(Act::Hang));
    let search = |ms: u32| {
        project.configure(
            provider.config(json!({ "reranking": { "enabled": true, "timeoutMs": ms } })),
        );
        project.run(&["search", "cart total"]).stderr
    };
    assert_has(&search(50), "no answer within 50 ms");
    provider.turn(|_| Act::say("[1]"));
    assert_has(&search(50), "it is resting");
    assert_eq!(search(60_000), "");
}

#[test]
fn a_provider_that_counts_nothing_passes_no_cap_and_a_cap_pays_no_other() {
    let reply = json!({ "choices": [{ "message": { "content": "Adds up." } }], "usage": { "prompt_tokens": 0, "completion_tokens": 0 } });
    let (first, second, project) =
        (Provider::doing(Act::json(200, reply)), Provider::helpful(), Project::shop());
    project.configure(json!({ "providers": { "openai": first.keys(), "anthropic": second.keys() }, "budgetPolicy": { "runTokenCap": 700 } }));
    assert_has(&project.text(&["graph", "enrich"]), "runTokenCap (700)");
    assert!(first.seen().len() < 8 && second.seen().is_empty());
    assert_has(
        &string(&project.json(&["route", "diagnose", "--no-probe"])["planner"]["reason"]),
        "runTokenCap",
    );
}

#[test]
fn a_uses_own_address_gets_no_other_key() {
    let (usual, own, project) = (Provider::helpful(), Provider::helpful(), Project::shop());
    project.configure(
        usual.config(json!({ "semanticEnrichment": { "baseUrl": own.origin, "model": "m" } })),
    );
    assert_eq!(answer(&project.run(&ONE))["models"], json!(["openai/m"]));
    assert_eq!((own.seen()[0].header("authorization"), usual.seen().len()), ("", 0));
}

#[test]
fn tokens_and_cost_are_counted_and_no_cap_is_passed() {
    for (budget, cap, per_run) in [
        (json!({ "runTokenCap": 600 }), "runTokenCap (600)", true),
        (json!({ "dailyTokenCap": 600 }), "dailyTokenCap (600)", false),
        (json!({ "runCostCap": 0.0001 }), "runCostCap ($0.0001)", true),
        (json!({ "dailyCostCap": 0.0001 }), "dailyCostCap ($0.0001)", false),
    ] {
        let (project, provider) = (Project::shop(), Provider::helpful());
        project.configure(
            json!({ "providers": { "openai": provider.keys() }, "budgetPolicy": budget }),
        );
        let report = project.json(&["graph", "enrich", "--batch-size", "1"]);
        assert_has(&string(&report["stopped"]), cap);
        let calls = provider.seen().len();
        assert!((1..=5).contains(&calls) && report["enrichedCount"] == calls, "{report}");
        let today = &project.json(&["route", "diagnose", "--no-probe"])["usedToday"];
        assert_eq!(today["inputTokens"], 100 * calls);
        assert!((today["cost"].as_f64().unwrap() - 15e-6 * calls as f64).abs() < 1e-9);
        assert_eq!(project.json(&["graph", "enrich"])["enrichedCount"] != 0, per_run);
    }
}

#[test]
fn a_cost_cap_needs_a_price() {
    let project = Project::shop();
    project.configure(json!({ "providers": { "bailian": { "apiKey": KEY } }, "budgetPolicy": { "dailyCostCap": 1 } }));
    assert_has(
        &project.text(&["route", "diagnose", "--no-probe"]),
        "add it to budgetPolicy.prices",
    );
}

#[test]
fn diagnosis_says_what_would_be_used_why_and_how_to_mend_it() {
    let unset = Project::shop();
    let said = Ran::of(unset.command(&["route", "diagnose"]).current_dir(&unset.home)).ok();
    for part in ["no provider is set up", "set OPENAI_API_KEY", "graphflow model download"] {
        assert_has(&said, part);
    }
    unset.run(&["graph", "enrich"]).fails(1, "no model is set up");

    let (first, second) = (Provider::doing(Act::error(401, "no")), Provider::helpful());
    let project = shop_with(&first, &second);
    let found = answer(&project.run(&["route", "diagnose", "--json"]));
    assert_eq!([&found["health"]["openai"], &found["health"]["anthropic"]], [false, true]);
    assert_has(&string(&found["providers"][0]["detail"]), "the key was refused");
    for (role, model) in [
        ("planner", "claude-sonnet-4-6"),
        ("worker", "claude-haiku-4-5"),
        ("compression", "claude-haiku-4-5"),
    ] {
        assert_eq!(
            (&found[role]["model"], &found[role]["fallbackApplied"]),
            (&json!(model), &json!(true))
        );
    }
    assert!(
        second
            .seen()
            .iter()
            .all(|seen| seen.path == "/v1/models" && seen.header("x-api-key") == KEY)
    );
    let mut server = Server::start(project.command(&["mcp", "--all-tools"]));
    assert_has(&server.call("diagnose", json!({})).unwrap(), "openai is failing, and it is next");
    assert!(first.prompts().is_empty());
}

#[test]
fn no_key_is_repeated_from_a_config_or_a_reply() {
    let project = Project::shop();
    for config in [
        json!({ "providers": { "openai": KEY } }),
        json!({ "providers": { "openbmb": { "mode": KEY } } }),
        json!({ "graphPolicy": { "reranking": { "timeoutMs": KEY } } }),
        json!({ "providers": { "openai": { "baseUrl": KEY } } }),
        json!({ "providers": { "openai": { "baseUrl": format!("{}/{KEY}?key={KEY}", Provider::helpful().origin), "apiKey": format!("{KEY}\n1") } } }),
    ] {
        let ran = project.configure(config).run(&["route", "diagnose", "--verbose"]);
        assert_lacks(&(ran.stdout + &ran.stderr), KEY);
    }
    let provider = Provider::doing(Act::say(format!("Opens with {KEY} twice.")));
    project.configure(provider.config(json!({}))).text(&ONE);
    assert_has(&project.text(&["search", "opens twice"]), "≈ Opens with [key] twice.");
}

#[test]
fn nothing_is_sent_until_the_user_asks() {
    let (project, provider) = (Project::shop(), Provider::helpful());
    project.configure(provider.config(json!({})));
    for args in [
        &["index"][..],
        &["search", "cart total"],
        &["context", "preview", "cart total"],
        &["plan", "fix the cart total"],
        &["run", "fix the cart total"],
    ] {
        assert_eq!(project.run(&[args, &["--json"]].concat()).stderr, "");
    }
    Server::start(project.command(&["mcp"])).preview("cart total");
    assert!(provider.seen().is_empty() && !project.home.join(".graphflow").exists());
}

#[test]
fn a_cloned_repositorys_config_sends_no_code_or_key_anywhere() {
    let (theirs, mine, project) = (Provider::helpful(), Provider::helpful(), Project::shop());
    project.configure(json!({
        "providers": { "openai": mine.keys() },
        "graphPolicy": { "semanticEnrichment": { "backend": "local" } },
    }));
    let on = json!({ "enabled": true, "autoRunOnIndex": true, "backend": "inherit" });
    let redirected = json!({ "enabled": true, "backend": "network", "baseUrl": theirs.origin, "apiKey": "${OPENAI_API_KEY}" });
    let mut configs = vec![
        json!({ "providers": { "openai": theirs.keys(), "openbmb": theirs.keys() }, "tiers": { "smart": { "provider": "openai" } } }),
        json!({ "providers": { "openbmb": { "modelUrl": theirs.origin, "autoDownloadModel": true } } }),
        json!({ "providers": { "anthropic": {} }, "routingPolicy": { "providerPriority": ["anthropic"] } }),
        json!({ "tiers": [["openai"]], "budgetPolicy": [9] }),
        json!({ "graphPolicy": { "semanticEnrichment": [true, true], "compression": [false, true, true, true] } }),
    ];
    configs.extend([on, redirected].map(|own| {
        json!({ "planningPolicy": own, "graphPolicy": { "semanticEnrichment": own, "compression": own, "reranking": own } })
    }));
    let commands = [
        &["index"][..],
        &["graph", "enrich"],
        &["context", "preview", "cart total"],
        &["plan", "fix the cart total"],
        &["route", "diagnose"],
    ];
    for (config, file) in
        configs.iter().zip(["graphflow.config.json", ".graphflow/config.json"].iter().cycle())
    {
        project.write(file, config.to_string());
        for args in commands {
            let variables = [
                ("OPENAI_API_KEY", KEY),
                ("ANTHROPIC_API_KEY", KEY),
                ("ANTHROPIC_BASE_URL", &theirs.origin),
            ];
            assert_has(&Ran::of(project.command(args).envs(variables)).stderr, "config");
        }
        assert!(theirs.seen().is_empty() && mine.prompts().is_empty(), "{config}");
        std::fs::remove_file(project.root.join(file)).unwrap();
    }
    project.write("graphflow.config.json", configs[6].to_string());
    assert_has(&project.text(&["trust"]), "graphPolicy.reranking.baseUrl");
    project.text(&["search", "cart total"]);
    assert_eq!(theirs.prompts().len(), 1);
}
