//! Secrets are kept out of every answer, and masking neither loses code nor reaches source.

use serde_json::json;

use crate::support::run::Run;
use crate::support::{Project, assert_has, assert_lacks, list, string};

const SECRET: &str = "Tr0ub4dorHorse";

fn with_secret() -> Project {
    Project::new(&format!(
        "//- a.py\ndef conn(token=None):\n    password = \"{SECRET}\"\n    return password\n//- b.py\nimport os\n"
    ))
}

#[test]
fn code_beside_a_secrets_name_is_read_and_renamed() {
    let project = Project::new(
        r#"
        //- user.py
        def read_pw():
            return input()
        //- show.py
        import user as u
        def show():
            print("password: " + u.read_pw() + "!")
        //- schema.graphql
        type User { password: String! }
        //- update.sql
        UPDATE users SET password = crypt($1, salt);"#,
    );
    assert_has(&project.text(&["graph", "callers", "read_pw"]), "show.py");
    let plan = project.json(&["plan", "Rename read_pw to ask_pw"]);
    assert_has(&plan["steps"].to_string(), "show.py");
    for path in ["show.py", "schema.graphql", "update.sql"] {
        let quote = project.text(&["context", "preview", "--anchors", path]);
        assert_has(&quote, project.read(path).lines().last().unwrap().trim());
        assert_lacks(&quote, "REDACTED");
    }
}

#[test]
fn a_secret_is_in_no_answer_and_not_in_the_index() {
    let project = with_secret();
    project.write("c.py", format!("def login(password=\"{SECRET}\"):\n    conn()\n"));
    project.write(".env-production", format!("ANYTHING={SECRET}\n"));
    for question in [
        &["context", "preview", "conn password login"][..],
        &["search", "login password", "--json"],
        &["graph", "export"],
        &["plan", "Move conn to b.py", "--json"],
    ] {
        assert_lacks(&project.text(question), SECRET);
    }
    assert_eq!(project.json(&["search", SECRET])["files"], json!([]));
    for (path, content) in project.contents() {
        let is_own = path.components().any(|part| part.as_os_str() == ".graphflow");
        assert!(!is_own || !content.to_lowercase().contains(&SECRET.to_lowercase()), "{path:?}");
    }
    assert_has(
        &project.text(&["context", "preview", "conn"]),
        "[line 2: REDACTED masks a secret; never copy it]",
    );
    assert_eq!(
        project.json(&["graph", "inspect"])["masked"],
        json!([{ "path": "a.py", "lines": [2] }, { "path": "c.py", "lines": [1] }])
    );
}

#[test]
fn a_report_that_pastes_the_placeholder_is_refused() {
    let project = with_secret();
    let (source, run) = (project.read("a.py"), Run::start(&project, &["Move `conn` to b.py"]));
    let claim = run.claim();
    assert_has(&string(&claim["step"]["context"]), "masks a secret");
    project.write("a.py", "");
    project.write("b.py", source.replace(SECRET, "REDACTED"));
    let verdict = run.report(&claim, "--ok");
    assert_eq!(verdict["accepted"], false);
    assert_has(&string(&list(&verdict["problems"])[0]), "REDACTED");
    project.write("b.py", source);
    assert_eq!(run.report(&run.claim(), "--ok")["problems"], json!([]));
}

#[test]
fn data_between_nodes_is_exact_and_is_shown_masked() {
    let project = with_secret();
    project.write("latin.txt", b"caf\xe9");
    let run = project.flow(
        r#"
        nodes:
          - {id: read, kind: tool, command: [cat, a.py]}
          - {id: write, kind: tool, command: [tee, b.py], stdin: "{{ nodes.read.output }}", dependsOn: [read]}
          - {id: latin, kind: tool, command: [cat, latin.txt]}
        "#,
        &[],
    );
    assert_eq!(project.read("b.py").trim_end(), project.read("a.py").trim_end());
    assert_has(&run["errors"].to_string(), "UTF-8");
    assert_lacks(&format!("{run}{:?}", project.events(&string(&run["runId"]))), SECRET);
}

#[test]
fn a_file_that_is_not_utf8_says_so_wherever_it_shows() {
    let project = Project::new("");
    project.write(
        "menu.py",
        b"def greet():\n    return 'caf\xe9'\n\ndef main():\n    greet('\xe9')\n",
    );
    for question in [
        &["context", "preview", "greet"][..],
        &["search", "greet"],
        &["graph", "callers", "greet"],
        &["graph", "inspect"],
        &["run", "Fix greet", "--json"],
    ] {
        let mut answer = project.text(question);
        if question[0] == "run" {
            let id = string(&serde_json::from_str::<serde_json::Value>(&answer).unwrap()["runId"]);
            answer = project.text(&["runs", "claim", &id]);
        }
        assert_has(&answer, "not UTF-8");
    }
}
