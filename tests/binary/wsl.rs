//! The Linux build under WSL, with a stand-in for `wslpath`.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has};

/// It starts outside the project, which only the two names that Windows has for it lead to.
fn started_by_windows(project: &Project, args: &[&str]) -> Command {
    let script = format!(
        "#!/bin/sh\ncase \"$2\" in 'C:\\my project'|'\\\\wsl'*'\\Debian\\my project') echo '{}';; *) exit 1;; esac",
        project.root.display()
    );
    project.write("../bin/wslpath", script);
    let program = project.outside("bin/wslpath");
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = project.command(args);
    command.env("PATH", project.outside("bin")).current_dir(&project.home);
    command
}

#[test]
fn a_root_can_be_named_as_windows_names_it() {
    let project = Project::shop();
    let search =
        |root| Ran::of(&mut started_by_windows(&project, &["--root", root, "search", "tax_for"]));
    for root in [r"C:\my project", "C:/my project", r"\\wsl$\Debian\my project"] {
        assert_has(&search(root).ok(), "shop/tax.py");
    }
    search(r"D:\other").fails(1, r"the folder D:\other does not exist");
}

#[test]
fn a_client_on_windows_can_give_its_roots() {
    let project = Project::shop();
    for uri in ["file:///C%3A/my%20project", "file://wsl.localhost/Debian/my%20project"] {
        let mut server = Server::spawn(started_by_windows(&project, &["mcp"]));
        let client = json!({ "name": "test", "version": "1" });
        server.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "roots": {} }, "clientInfo": client }),
        );
        server.notify("notifications/initialized", json!({}));
        let arguments = json!({ "query": "tax_for", "rootDir": r"C:\my project" });
        let call = server.ask(
            "tools/call",
            json!({ "name": "graphflow_preview_context", "arguments": arguments }),
        );
        let asked = server.receive();
        assert_eq!(asked["method"], "roots/list");
        server.send(
            json!({ "jsonrpc": "2.0", "id": asked["id"], "result": { "roots": [{ "uri": uri }] } }),
        );
        assert_has(&server.answer_to(call).to_string(), "def tax_for");
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn on_a_drive_of_windows_it_keeps_an_index_of_its_own() {
    let project = Project::shop();
    project.write("../release", "6.6.87.2-microsoft-standard-WSL2\n");
    // Like such a drive, ramfs is none of the usual local file systems.
    let script = r#"mount --bind ../release /proc/sys/kernel/osrelease
        mkdir ../c; mount -t ramfs none ../c; cp -r shop ../c
        for root in . ../c; do "$0" --root $root index > /dev/null; ls $root/.graphflow/*.db; done"#;
    let listing = Ran::of(&mut project.in_namespace(script)).ok();
    assert_eq!(listing, "./.graphflow/index.db\n../c/.graphflow/index-wsl.db\n");
}
