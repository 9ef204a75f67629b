//! The offline model: its download, and its server.

use std::net::TcpStream;
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::provider::{Act, KEY, Provider, Seen};
use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, eventually};

const MODEL: &str = "GGUF, and then a great many weights";
const FILE: &str = "MiniCPM5-1B-Q4_K_M.gguf";

fn checksum() -> String {
    format!("{:x}", Sha256::digest(MODEL))
}

fn hub(seen: &Seen) -> Act {
    let from =
        seen.header("range").trim_start_matches("bytes=").trim_end_matches('-').parse::<usize>();
    match (&*seen.path, from) {
        ("/api/models/openbmb/MiniCPM5-1B-GGUF/tree/main", _) => {
            Act::json(200, json!([{ "path": FILE, "lfs": { "oid": checksum() } }]))
        }
        ("/blob", Ok(from)) => Act::bytes(206, &MODEL[from..])
            .with("content-range", format!("bytes {from}-{}/{}", MODEL.len() - 1, MODEL.len())),
        ("/blob", _) => Act::bytes(200, MODEL),
        (path, _) if path.ends_with(FILE) => Act::bytes(302, "").with("location", "/blob"),
        _ => Act::bytes(404, ""),
    }
}

/// The hub, but with `act` for the model's bytes.
fn but(act: Act) -> impl Fn(&Seen) -> Act {
    move |seen| if seen.path == "/blob" { act.clone() } else { hub(seen) }
}

fn download(project: &Project, hub: &Provider, args: &[&str]) -> Ran {
    Ran::of(
        project
            .command(&[&["model", "download", "--json"], args].concat())
            .env("HF_ENDPOINT", &hub.origin),
    )
}

/// `skipped`, `verified` and `resumed`.
fn outcome(ran: Ran) -> [bool; 3] {
    let answer: Value = serde_json::from_str(&ran.ok()).unwrap();
    assert_eq!(std::fs::read_to_string(answer["targetPath"].as_str().unwrap()).unwrap(), MODEL);
    ["skipped", "verified", "resumed"].map(|field| answer[field] == true)
}

fn target(project: &Project) -> PathBuf {
    project.home.join(".graphflow/models/minicpm5-1b.gguf")
}

fn files_in_models(project: &Project) -> usize {
    std::fs::read_dir(target(project).parent().unwrap()).map_or(0, Iterator::count)
}

#[test]
fn a_download_goes_on_where_it_broke_off_and_is_checked() {
    let project = Project::new("");
    let cut = |start: &str| {
        but(Act::BreakOff(Box::new(Act::bytes(200, start)), MODEL.len() - start.len()))
    };
    let server = Provider::start(cut(&MODEL[..9]));
    download(&project, &server, &[]).fails(1, "run the command again to go on");
    assert!(!target(&project).exists());
    server.turn(hub);
    assert_eq!(outcome(download(&project, &server, &[])), [false, true, true]);
    assert_eq!(server.seen().last().unwrap().header("range"), "bytes=9-");
    assert_eq!((target(&project).exists(), files_in_models(&project)), (true, 1));
    assert_eq!(
        outcome(download(&project, &server, &["--sha256", &checksum()])),
        [true, true, false]
    );

    // A bad start is thrown away, and so is one that the server cannot go on from.
    for (start, then) in
        [("rubbish", Provider::start(hub)), ("GGUF", Provider::doing(Act::bytes(200, MODEL)))]
    {
        server.turn(cut(start));
        download(&project, &server, &["--force"]).fails(1, "broke off");
        assert_eq!(std::fs::read_to_string(target(&project)).unwrap(), MODEL);
        let redirect = Act::bytes(307, "").with("location", format!("{}/blob", then.origin));
        server.turn(but(redirect));
        assert_eq!(outcome(download(&project, &server, &["--force"])), [false, true, false]);
    }
}

#[test]
fn a_model_of_the_users_own_is_never_replaced() {
    let (project, server) = (Project::new(""), Provider::start(hub));
    let own = target(&project).with_file_name("mine.gguf");
    project.write(&own, "mine");
    project.configure(json!({ "providers": { "openbmb": { "modelPath": own } } }));
    outcome(download(&project, &server, &["--force"]));
    assert_eq!(std::fs::read_to_string(own).unwrap(), "mine");
}

#[test]
fn what_is_not_the_model_is_never_kept() {
    let (project, server) = (Project::new(""), Provider::start(but(Act::bytes(200, "<html>"))));
    download(&project, &server, &[]).fails(1, "checksum is not the expected one");
    download(&project, &server, &["x", "--url", &format!("{}/blob", server.origin)])
        .fails(1, "is no model");
    download(&project, &server, &["a/b/c.gguf"]).fails(1, "no such file");
    download(&project, &server, &["--sha256", "abc"]).fails(1, "64 hexadecimal digits");
    for name in ["../x.gguf", "a/b/../../../x.gguf", "/tmp/x.gguf", "unknown"] {
        download(&project, &server, &[name]).fails(1, "no model's name");
    }
    server.turn(|_| {
        Act::bytes(200, "GGUF, but no other").with("x-linked-etag", format!("\"{}\"", checksum()))
    });
    download(&project, &server, &[]).fails(1, "checksum is not the expected one");
    server.turn(but(Act::bytes(403, "")));
    download(&project, &server, &[]).fails(1, "403");
    assert!(!target(&project).exists() && files_in_models(&project) <= 1);
}

#[test]
fn an_agent_downloads_only_what_the_users_own_config_allows() {
    let (project, hub) = (Project::shop(), Provider::start(hub));
    let url = format!("{}/blob", hub.origin);
    let allowing = json!({ "providers": { "openbmb": { "autoDownloadModel": true, "modelUrl": url, "modelSha256": checksum() } } });
    project.write("graphflow.config.json", allowing.to_string());
    project.text(&["trust"]);
    let mut command = project.command(&["mcp", "--all-tools"]);
    command.env("HF_ENDPOINT", &hub.origin);
    let mut server = Server::start(command);
    assert_has(&server.call("model_download", json!({})).unwrap_err(), "does not allow");
    project.configure(allowing);
    for (arguments, said) in [
        (json!({ "model": "minicpm4.1-8b" }), "does not allow"),
        (json!({ "model": "Xenova/all-MiniLM-L6-v2" }), "does not allow"),
        (json!({ "url": format!("{url}?code") }), "`url` must be left out"),
        (json!({ "targetPath": project.root.join("x.gguf") }), "only to a .gguf file in"),
        (json!({ "targetPath": "../x.gguf" }), "only to a .gguf file in"),
    ] {
        assert_has(&server.call("model_download", arguments).unwrap_err(), said);
    }
    assert!(hub.seen().is_empty());
    assert_has(&server.call("model_download", json!({})).unwrap(), "checksum verified");
    assert!(target(&project).exists());
}

fn stand_in() -> PathBuf {
    let name = if cfg!(windows) { "llama-server.cmd" } else { "llama-server.cjs" };
    std::path::absolute(env!("CARGO_MANIFEST_DIR"))
        .unwrap()
        .join("../../tests/binary/support")
        .join(name)
}

fn addresses(project: &Project) -> Vec<String> {
    std::fs::read_to_string(project.home.join("started"))
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn with_no_provider_set_the_offline_model_is_started_on_loopback_and_stopped() {
    let (project, hosted) = (Project::shop(), Provider::helpful());
    project.write(target(&project), MODEL);
    let command = |args: &[&str]| {
        let mut command = project.command(args);
        command.env("GRAPHFLOW_MINICPM_COMMAND", stand_in());
        command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", &hosted.origin);
        command
    };
    Ran::of(command(&["graph", "enrich"]).env_remove("GRAPHFLOW_MINICPM_COMMAND").env("PATH", ""))
        .stops_with("install llama.cpp");
    assert_has(
        &Ran::of(&mut command(&["graph", "enrich", "--limit", "3"])).ok(),
        "3 written by openbmb/minicpm5-1b",
    );
    let first = addresses(&project);
    assert!(first.len() == 1 && first[0].starts_with("127.0.0.1:"));

    let mut server = Server::start(command(&["mcp", "--all-tools"]));
    server.preview("cart total");
    assert_eq!(addresses(&project).len(), 1);
    for _ in 0..2 {
        server.call("enrich_graph", json!({ "limit": 1 })).unwrap();
    }
    let all = addresses(&project);
    assert!(all.len() == 2 && TcpStream::connect(&all[1]).is_ok());
    drop(server);
    eventually(|| all.iter().all(|address| TcpStream::connect(address).is_err()));

    project.write(target(&project), "GGUF, broken");
    Ran::of(&mut command(&["graph", "enrich"])).stops_with("error loading model");
    assert!(hosted.seen().is_empty());
}

#[test]
fn enriching_fetches_the_model_only_with_the_users_word() {
    let (project, hub) = (Project::shop(), Provider::start(hub));
    let enrich = |is_allowed: bool| {
        project.configure(json!({ "providers": { "openbmb": { "commandPath": stand_in(), "autoDownloadModel": is_allowed } } }));
        Ran::of(
            project.command(&["graph", "enrich", "--limit", "1"]).env("HF_ENDPOINT", &hub.origin),
        )
    };
    enrich(false).stops_with("run `graphflow model download minicpm5-1b`");
    assert!(hub.seen().is_empty());
    assert_has(&enrich(true).ok(), "1 written");
}
