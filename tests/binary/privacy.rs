//! What git ignores, or a config excludes, is never read.

use serde_json::json;

use crate::support::Project;

fn repository() -> Project {
    let project = Project::new("//- public.py\nx = 1");
    project.commit_all();
    project.write("private.py", "y = 1");
    project.write("../ignored", "private.py\n");
    project
}

#[test]
fn every_source_of_gits_excludes_counts() {
    let ways: [fn(&Project); 4] = [
        |project| {
            project.git(&[
                "config",
                "core.excludesFile",
                project.outside("ignored").to_str().unwrap(),
            ]);
        },
        |project| {
            project.write("../home/.gitconfig", "[include]\npath = more\n");
            project.write("../home/more", "[core]\nexcludesFile = ~/../ignored\n");
        },
        |project| {
            let exclude = project.root.join(".git/info/exclude");
            project.write(&exclude, "");
            std::fs::remove_file(&exclude).unwrap();
            crate::support::symlink(project.outside("ignored"), exclude).unwrap();
        },
        |project| {
            project.write(".git/info/exclude", "PRIVATE.PY\n");
            project.git(&["config", "core.ignorecase", "true"]);
        },
    ];
    for (number, ignore) in ways.into_iter().enumerate() {
        let project = repository();
        assert_eq!(project.indexed_paths(&[]), ["private.py", "public.py"]);
        ignore(&project);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(project.indexed_paths(&[]), ["public.py"], "{number}");
    }
}

#[test]
fn excludes_add_up_and_a_config_may_have_comments_and_trailing_commas() {
    let project = Project::new("//- a.py\n//- b.py\n//- c.py\n//- d.py");
    project.configure(json!({ "graphPolicy": { "exclude": ["a.py", "*.json"] } }));
    project.write(
        "graphflow.config.json",
        "\u{feff}{\r\n// Private.\r\n\"graphPolicy\": {\"exclude\": [\"./b.py\",],},\r\n}",
    );
    project.write(".graphflow/config.json", r#"{"graphPolicy": {"exclude": ["c.py"]}}"#);
    assert_eq!(project.indexed_paths(&[]), ["d.py"]);
}

#[test]
fn a_slip_in_a_config_stops_the_command() {
    let project = repository();
    for (policy, cause) in [
        (r#""exclude": ["private.py"], "maxContextTokens": "9""#, "graphflow.config.json:2: "),
        (r#""exclude": ["private.py" "#, "graphflow.config.json:2: "),
        (r#""exlude": ["private.py"]"#, "exclude"),
        (r#""exclude": ["{private.py"]"#, "{private.py"),
    ] {
        project.write("graphflow.config.json", format!("{{\n\"graphPolicy\": {{{policy}}}}}"));
        project.run(&["context", "preview", "private"]).fails(1, cause);
    }
}
