//! Connecting clients, giving their files back, the doctor, the hook and the prompts.

use serde_json::{Value, json};

use crate::support::{Project, Ran, assert_has, assert_lacks, list, string};

const BINARY: &str = env!("CARGO_BIN_EXE_graphflow");
/// Each client, its config in a project and in the home, its key, and its project's rules.
const CLIENTS: [(&str, &str, &str, &str, &str); 9] = [
    ("claude", ".mcp.json", ".claude.json", "mcpServers", "CLAUDE.md"),
    ("cursor", ".cursor/mcp.json", ".cursor/mcp.json", "mcpServers", ".cursor/rules/graphflow.mdc"),
    (
        "vscode",
        ".vscode/mcp.json",
        ".config/Code/User/mcp.json",
        "servers",
        ".github/copilot-instructions.md",
    ),
    ("codex", ".codex/config.toml", ".codex/config.toml", "mcp_servers", "AGENTS.md"),
    ("gemini", ".gemini/settings.json", ".gemini/settings.json", "mcpServers", "GEMINI.md"),
    ("devin", ".devin/mcp_config.json", ".config/devin/mcp_config.json", "mcpServers", "AGENTS.md"),
    ("cascade", "", ".codeium/windsurf/mcp_config.json", "mcpServers", "AGENTS.md"),
    ("opencode", "opencode.json", ".config/opencode/opencode.json", "mcp", "AGENTS.md"),
    ("claude-desktop", "", ".config/Claude/claude_desktop_config.json", "mcpServers", ""),
];

fn states(project: &Project, flags: &[&str]) -> Vec<String> {
    let ran = project.run(&[&["doctor", "--json"], flags].concat());
    let found: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(ran.code, Some(i32::from(found["ok"] == false)));
    let line = |check: &Value| {
        format!(
            "{} {}: {}",
            string(&check["state"]),
            string(&check["name"]),
            string(&check["detail"])
        )
    };
    list(&found["checks"])
        .iter()
        .map(line)
        .filter(|line| !line.contains("on this machine"))
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn each_client_gets_an_entry_that_starts_and_everything_back() {
    for (client, in_project, in_home, key, rules) in CLIENTS {
        for scope in [&[][..], &["--user"]] {
            let project = Project::shop();
            let (before, change) = (project.contents(), |verb| {
                project.text(&[&[verb, client, "--yes"], scope].concat())
            });
            change("install");
            let file = if scope.is_empty() && !in_project.is_empty() {
                project.root.join(in_project)
            } else {
                project.home.join(in_home)
            };
            let text = std::fs::read_to_string(file).unwrap();
            [key, BINARY].iter().for_each(|part| assert_has(&text, part));
            if scope.is_empty() && !rules.is_empty() {
                assert_has(&project.read(rules), "call `graphflow_preview_context`");
            }
            let installed = project.contents();
            assert_has(&change("install"), "already in");
            assert_eq!(project.contents(), installed);
            let checks = states(&project, &[]);
            assert!(checks.len() == 1 && checks[0].starts_with("ok "), "{client} {checks:?}");
            _ = std::fs::remove_dir_all(project.root.join(".graphflow"));
            change("uninstall");
            assert_eq!(project.contents(), before, "{client}");
        }
    }
}

#[test]
fn files_as_people_keep_them_change_only_by_the_entry() {
    let jsonc = "\u{feff}{\r\n\t// mine\r\n\t\"servers\": { \"db\": { \"command\": \"db\", \"env\": { \"KEY\": \"hunter2\" } }, },\r\n\t\"inputs\": []\r\n}";
    let toml = "# mine\r\nmodel = 'o3'   # fast\r\n\r\n[mcp_servers.db]\r\ncommand = \"db\"";
    let hooks = r#"{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"mine"}]}],"Stop":[]}}"#;
    let project = Project::shop();
    let files = [
        (".vscode/mcp.json", jsonc),
        (".codex/config.toml", toml),
        (".claude/settings.local.json", hooks),
        (".mcp.json", ""),
        ("opencode.jsonc", "{ /* none */ }\n"),
        ("CLAUDE.md", "# Mine\r\n\r\nNo newline"),
        ("AGENTS.md", "# 规则\n"),
    ];
    files.iter().for_each(|(path, text)| project.write(path, text));
    let before = project.contents();
    let shown =
        project.text(&["install", "vscode", "codex", "claude", "opencode", "--hook", "--dry-run"]);
    assert_eq!(project.contents(), before);
    let installed =
        project.text(&["install", "vscode", "codex", "claude", "opencode", "--hook", "--yes"]);
    for (path, old) in files {
        let (new, mut rest) = (project.read(path), old.chars().peekable());
        new.chars().for_each(|c| _ = rest.next_if_eq(&c));
        assert!(rest.peek().is_none() && new.contains("graphflow"), "{new}");
        assert!(!old.contains('\r') || !new.replace("\r\n", "").contains('\n'), "{new:?}");
    }
    let kept = project.contents().into_iter().filter(|(path, _)| path.starts_with(&project.home));
    assert_lacks(
        &(shown + &installed + &kept.map(|(_, text)| text).collect::<String>()),
        "hunter2",
    );
    project.text(&["uninstall", "--yes"]);
    assert_eq!(project.contents(), before);
}

#[test]
fn later_edits_survive_an_uninstall_with_or_without_its_receipts() {
    for has_receipts in [true, false] {
        let project = Project::shop();
        project.text(&["install", "claude", "codex", "--yes"]);
        project.edit(
            ".mcp.json",
            "\"mcpServers\": {",
            "\"mcpServers\": {\n    \"db\": { \"command\": \"db\" },",
        );
        project.write("CLAUDE.md", format!("# Above\n\n{}Below\n", project.read("CLAUDE.md")));
        project.write(
            ".codex/config.toml",
            format!("model = 'o3'\n{}tool_timeout_sec = 9\n", project.read(".codex/config.toml")),
        );
        if !has_receipts {
            std::fs::remove_dir_all(project.home.join(".graphflow")).unwrap();
        }
        project.text(&["uninstall", "--yes"]);
        assert_eq!(
            project.read(".mcp.json"),
            "{\n  \"mcpServers\": {\n    \"db\": { \"command\": \"db\" }\n  }\n}\n"
        );
        assert_eq!(
            [project.read("CLAUDE.md"), project.read(".codex/config.toml")],
            ["# Above\nBelow\n", "model = 'o3'\n"]
        );
        assert!(!project.root.join("AGENTS.md").exists());
    }
}

#[test]
fn an_older_entry_keeps_its_variables_and_comes_back() {
    let project = Project::shop();
    project.write(".cursor/mcp.json", r#"{"mcpServers": {"graphflow": {"command": "npx", "args": [ "-y", "old" ], "env": {"A": "1"}}}}"#);
    project.write(
        ".codex/config.toml",
        "[mcp_servers.graphflow]\ncommand = 'graphflow-mcp' # old\nenv = { A = '1' }\n",
    );
    let before = project.contents();
    assert_has(
        &project.text(&["install", "cursor", "codex", "--yes", "--command", "graphflow"]),
        "updated in",
    );
    project.text(&["install", "cursor", "codex", "--yes"]);
    let entry = &serde_json::from_str::<Value>(&project.read(".cursor/mcp.json")).unwrap()["mcpServers"]
        ["graphflow"];
    assert_eq!(
        *entry,
        json!({ "command": dunce::canonicalize(BINARY).unwrap(), "args": ["mcp", "--root", "${workspaceFolder}"], "env": { "A": "1" } })
    );
    assert_has(&project.read(".codex/config.toml"), "# old\nargs = [\"mcp\"]\nenv");
    project.text(&["uninstall", "cursor", "codex", "--yes"]);
    assert_eq!(project.contents(), before);
}

#[test]
fn a_file_that_cannot_be_edited_is_left_alone_with_manual_steps() {
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (client, path, text, cause) in [
        ("cursor", ".cursor/mcp.json", &b"{\n\"mcpServers\": {"[..], "line 2 is not valid JSON"),
        (
            "cursor",
            ".cursor/mcp.json",
            b"{\"mcpServers\": []}",
            "`mcpServers` in it is not an object",
        ),
        ("cursor", ".cursor/mcp.json", &utf16, "not in UTF-8"),
        ("codex", ".codex/config.toml", b"model = ", "line 1 is not valid TOML"),
        (
            "codex",
            ".codex/config.toml",
            b"mcp_servers = { db = { command = 'db' } }",
            "cannot be edited safely",
        ),
        ("gemini", "GEMINI.md", b"<!-- graphflow:start -->\nmine", "graphflow:end"),
    ] {
        let project = Project::shop();
        project.write(path, text);
        let ran = project.run(&["install", client, "--yes"]);
        [cause, "add this yourself", "added to"]
            .iter()
            .for_each(|part| assert_has(&ran.stdout, part));
        ran.stops_with("must be edited by hand");
        assert_eq!(std::fs::read(project.root.join(path)).unwrap(), text);
    }
}

#[test]
fn rules_go_where_the_client_reads_them_and_stay_while_any_needs_them() {
    let project = Project::shop();
    project.write("AGENTS.md", "# Mine\n");
    project.text(&["install", "claude", "codex", "--yes"]);
    assert!(!project.root.join("CLAUDE.md").exists());
    assert_eq!(project.read("AGENTS.md").matches("graphflow:start").count(), 1);
    project.text(&["uninstall", "codex", "--yes"]);
    assert_has(&project.read("AGENTS.md"), "graphflow:start");
    project.text(&["uninstall", "claude", "--yes"]);
    assert_eq!(project.read("AGENTS.md"), "# Mine\n");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay_and_no_projects_link_leads_out() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::shop();
    project.write("../dotfiles.json", "{}");
    std::fs::set_permissions(project.outside("dotfiles.json"), PermissionsExt::from_mode(0o600))
        .unwrap();
    [project.root.join(".mcp.json"), project.home.join(".claude.json")]
        .iter()
        .for_each(|link| symlink(project.outside("dotfiles.json"), link).unwrap());
    assert_has(&project.run(&["install", "claude", "--yes"]).stdout, "leads out of the project");
    assert_eq!(project.read("../dotfiles.json"), "{}");
    project.text(&["install", "claude", "--user", "--yes"]);
    assert_has(&project.read("../dotfiles.json"), "graphflow");
    assert_eq!(
        project.outside("dotfiles.json").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(project.home.join(".claude.json").is_symlink());
}

#[test]
fn it_finds_the_clients_and_asks_first() {
    let project = Project::shop();
    Ran::of(project.command(&["install"]).env("PATH", "")).fails(1, "no client was found");
    std::fs::create_dir(project.home.join(".gemini")).unwrap();
    let before = project.contents();
    for reply in ["", "n\n"] {
        let ran = project.run_with_stdin(&["install"], reply.as_bytes());
        assert_has(&ran.stderr, "gemini: add to");
        ran.stops_with("nothing was changed");
        assert_eq!(project.contents(), before);
    }
    assert_has(&project.run_with_stdin(&["install"], b"y\r\n").ok(), "gemini: added to");
}

#[test]
fn indexing_changes_nothing_that_git_or_an_agent_sees() {
    let project = Project::shop();
    project.commit_all();
    project.text(&["index"]);
    assert_eq!(
        (project.git(&["status", "--short"]), project.home.read_dir().unwrap().count()),
        (String::new(), 0)
    );
}

#[cfg(unix)]
#[test]
fn the_doctor_names_each_fault_and_runs_no_cloned_command() {
    let project = Project::shop();
    let cursor = |file: &str, entry: Value| {
        project.write(file, json!({ "mcpServers": { "graphflow": entry } }).to_string())
    };
    let first = |flags: &[&str]| states(&project, flags).remove(0);
    assert_eq!(first(&[]), "failed clients: none is connected");
    cursor(".cursor/mcp.json", json!({ "command": "graphflow-nonesuch" }));
    assert_has(
        &first(&[]),
        "failed cursor (project): `graphflow-nonesuch` is not a program on the PATH that desktop",
    );
    assert_has(&project.run(&["doctor"]).stdout, "To mend it, run `graphflow install cursor`");
    let marker = project.outside("ran");
    cursor(
        ".cursor/mcp.json",
        json!({ "command": "sh", "args": ["-c", "touch \"$0\"; echo oops >&2", marker] }),
    );
    assert_has(&first(&[]), "warning cursor (project): not started");
    assert!(!marker.exists());
    assert_has(&first(&["--start-any"]), "it did not answer: oops");
    cursor(".cursor/mcp.json", json!({ "command": BINARY, "args": ["mcp"] }));
    assert_has(&first(&["--start-any"]), "it starts, but not on this project: no project");
    project.text(&["install", "cursor", "--yes"]);
    project.write("graphflow.config.json", "{");
    let checks = states(&project, &[]);
    assert!(
        checks[0].starts_with("ok cursor") && checks[1].starts_with("failed config"),
        "{checks:?}"
    );
}

#[test]
fn the_rules_to_copy_are_those_that_are_installed() {
    let project = Project::shop();
    project.text(&["install", "cursor", "--yes"]);
    let installed = project.read(".cursor/rules/graphflow.mdc");
    let unmarked: String =
        installed.split_inclusive('\n').filter(|line| !line.starts_with("<!--")).collect();
    assert_eq!(unmarked, include_str!("../../integrations/cursor/.cursor/rules/graphflow.mdc"));
    assert!(unmarked.ends_with(include_str!("../../integrations/claude-code/CLAUDE.md")));
}

#[test]
fn uninstalling_takes_only_what_was_installed_for_this_project() {
    let mut project = Project::shop();
    project.text(&["install", "claude-desktop", "--yes"]);
    project.root = project.root.join("shop");
    project.write(
        ".cursor/mcp.json",
        r#"{"mcpServers":{"graphflow":{"command":"graphflow-mcp","env":{"KEY":"1"}}}}"#,
    );
    project.write(
        "CLAUDE.md",
        "```\n<!-- graphflow:start -->\nan example\n<!-- graphflow:end -->\n```\n",
    );
    let before = project.contents();
    project.text(&["install", "claude", "--hook", "--yes"]);
    std::fs::remove_file(project.root.join(".mcp.json")).unwrap();
    project.text(&["uninstall", "--yes"]);
    let mut after = project.contents();
    after.retain(|path, _| {
        before.contains_key(path) || !path.starts_with(project.home.join(".graphflow"))
    });
    assert_eq!(after, before);
}

#[test]
fn a_file_that_was_rewritten_since_gets_its_meaning_and_comments_back() {
    let project = Project::shop();
    let old = json!({ "mcpServers": { "graphflow": { "command": "graphflow-mcp", "env": { "K": "1" } } } });
    project.write(".mcp.json", old.to_string());
    project.text(&["install", "claude", "codex", "--yes"]);
    let parsed = || serde_json::from_str::<Value>(&project.read(".mcp.json")).unwrap();
    project.write(".mcp.json", format!("// mine\n{:#}", parsed()));
    assert_has(&states(&project, &[])[0], "claude cannot read");
    project.edit(".mcp.json", "// mine\n", "");
    project.write(
        ".codex/config.toml",
        format!("# precious\n\n{}env_vars = ['A']\n", project.read(".codex/config.toml")),
    );
    project.text(&["uninstall", "--yes"]);
    assert_eq!((parsed(), project.read(".codex/config.toml").trim()), (old, "# precious"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_users_entry_needs_no_open_folder_and_one_that_does_is_a_fault() {
    for (client, file) in [("vscode", ".config/Code/User/mcp.json"), ("cursor", ".cursor/mcp.json")]
    {
        let (project, file) = (Project::shop(), format!("../home/{file}"));
        project.text(&["install", client, "--user", "--yes"]);
        assert_lacks(&project.read(&file), "workspaceFolder");
        project.edit(&file, "\"mcp\"", r#""mcp", "--root", "${workspaceFolder}""#);
        assert_has(&states(&project, &[])[0], "fails with no folder open");
    }
}

#[test]
fn rules_go_into_the_file_that_the_client_reads() {
    let project = Project::new(
        r#"
        //- AGENTS.md
        Hidden from Codex.
        //- AGENTS.override.md
        Be brief.
        //- .gemini/settings.json
        {"context": {"fileName": "CONTEXT.md"}}"#,
    );
    project.text(&["install", "codex", "gemini", "--yes"]);
    for rules in ["AGENTS.override.md", "CONTEXT.md"] {
        assert_has(&project.read(rules), "graphflow_preview_context");
    }
    project.write("AGENTS.override.md", "Be brief.");
    assert_has(&states(&project, &[]).join("\n"), "warning codex (project) rules");
}
