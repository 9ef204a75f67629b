//! Which files are indexed, and what is said of the rest.

use crate::support::{Project, Ran, assert_has, assert_lacks, list, string, symlink};

fn git_files(project: &Project, folder: &str) -> Vec<String> {
    let listed = project.git(&[
        "-C",
        folder,
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]);
    let mut files: Vec<String> = listed.split_terminator('\0').map(str::to_owned).collect();
    files.sort();
    files
}

#[test]
fn ignore_rules_agree_with_git_also_in_a_subfolder() {
    let project = Project::new("//- main.py\nx = 1");
    project.commit_all();
    project.write(".gitignore", b"\xef\xbb\xbf*.gen.ts\r\n!keep.gen.ts\r\n\xff\xfe junk\r\n[unclosed\r\n{a,b}.py\r\nlate.py\r\n\\{c\\}.py\r\n");
    project.write("web/.gitignore", "out/\n");
    project.write("tmp/.gitignore", "*\n");
    project.write(".git/info/exclude", "private.py\n");
    project.write(project.home.join(".config/git/ignore"), "global.py\n");
    for path in [
        "web/out/a.ts",
        "out/a.ts",
        "web/a.gen.ts",
        "web/keep.gen.ts",
        "tmp/a.py",
        "web/private.py",
        "global.py",
        "late.py",
        "a.py",
        "{c}.py",
        "{a,b}.py",
        ".github/ci.yml",
    ] {
        project.write(path, "x = 1\n");
    }

    assert_eq!(project.indexed_paths(&[]), git_files(&project, "."));
    assert_eq!(project.indexed_paths(&["--root", "web"]), git_files(&project, "web"));
    assert_eq!(git_files(&project, "web"), [".gitignore", "keep.gen.ts"]);
}

#[test]
fn committed_code_is_indexed_whatever_its_folder_is_called() {
    let paths = ["lib/deploy/a.py", "pkg/coverage/a.go", "port/out/a.c", "src/build/a.ts"];
    let project = Project::new("");
    paths.iter().for_each(|path| project.write(path, "\n"));
    project.commit_all();
    project.write(".git/info/exclude", "build/\nout/\n");
    project.write("src/build/output.js", "\n");
    assert_eq!(project.indexed_paths(&[]), paths);
    assert_eq!(project.skips(), ["src/build/output.js: ignored by git"]);
}

#[test]
fn every_skip_has_a_reason_and_can_be_overridden() {
    let project = Project::new(
        "
        //- .gitignore
        gen/
        //- gen/api/client.py
        //- gen/other.py
        //- Cargo.lock
        //- locale/de.po
        //- node_modules/left/index.js
        //- env/pyvenv.cfg
        //- old/legacy.py",
    );
    let skips = [
        "Cargo.lock: lock file",
        "env/: installed packages or caches",
        "gen/: ignored by git",
        "locale/de.po: translation",
        "node_modules/: installed packages or caches",
    ];
    assert_eq!(project.skips(), skips);
    project.write("graphflow.config.json", r#"{"graphPolicy": {"include": ["gen/api/**", "*.lock", "*.po"], "exclude": ["old/", "*.po"]}}"#);
    assert_eq!(
        project.indexed_paths(&[]),
        [".gitignore", "Cargo.lock", "gen/api/client.py", "graphflow.config.json"]
    );
    assert_has(&project.skips().join("\n"), "old/: excluded by config");
}

#[test]
fn an_empty_index_says_why() {
    assert_has(&Project::new("").text(&["index"]), "empty because the folder has no files");
    let summary = Project::new("//- yarn.lock").text(&["index"]);
    assert_has(&summary, "empty because everything was skipped");
    assert_has(&summary, "1 lock file: yarn.lock");
}

#[test]
fn a_submodule_is_indexed_but_no_clone_or_worktree() {
    let library = Project::new("//- lib.py\ndef shared(): pass");
    library.commit_all();
    let (project, origin) = (
        Project::new("//- app.py\ndef app(): pass\n//- .gitignore\nignored/"),
        library.root.to_str().unwrap(),
    );
    project.commit_all();
    project.git(&["worktree", "add", "--quiet", "trees/feature"]);
    project.git(&["submodule", "--quiet", "add", origin, "vendor/library"]);
    project.git(&["clone", "--quiet", origin, "ignored/clone"]);
    project.git(&["clone", "--quiet", origin, "stray"]);
    project.write("trees/feature/app.py", "def app(): pass\ndef extra(): pass\n");

    assert_eq!(
        project.indexed_paths(&[]),
        [".gitignore", ".gitmodules", "app.py", "vendor/library/lib.py"]
    );
    assert_eq!(project.text(&["search", "extra"]), "No indexed code matches.\n");
    assert_has(
        &Ran::of(
            project.command(&["search", "extra"]).current_dir(project.root.join("trees/feature")),
        )
        .ok(),
        " app.py:2-2",
    );
    assert_lacks(&project.git(&["status", "--short"]), ".graphflow");
}

#[cfg(unix)]
#[test]
fn links_and_special_files_are_listed_and_never_opened() {
    let project = Project::new("//- a/real.py\ndef real(): pass");
    symlink("..", project.root.join("a/loop")).unwrap();
    symlink("nowhere", project.root.join("dangling.py")).unwrap();
    symlink("a", project.root.join("sibling")).unwrap();
    Ran::of(project.program("mkfifo").args(["x.py", ".gitignore"])).ok();
    assert_eq!(project.indexed_paths(&[]), ["a/real.py"]);
    let skips = project.skips().join("\n");
    for skip in [
        "a/loop: symbolic link",
        "dangling.py: symbolic link",
        "sibling: symbolic link",
        "x.py: not a regular file",
    ] {
        assert_has(&skips, skip);
    }
    Ran::of(project.program("mkfifo").arg("graphflow.config.json")).ok();
    project.run(&["index"]).fails(1, "must be a file");
}

#[test]
fn home_and_its_parents_are_refused_unless_named() {
    let project = Project::new("");
    project.write(project.home.join("notes.py"), "def note(): pass\n");
    for folder in [project.home.as_path(), project.home.parent().unwrap(), "/".as_ref()] {
        Ran::of(project.command(&["search", "note"]).current_dir(folder)).fails(1, "--root DIR");
    }
    assert!(!project.home.join(".graphflow").exists());
    assert_has(
        &Ran::of(project.command(&["index", "."]).current_dir(&project.home)).ok(),
        "Indexed 1 file",
    );
}

#[test]
fn a_stray_store_above_captures_nothing() {
    let project = Project::new("//- outer.py\n//- .graphflow/index.db\n//- inner/own.py");
    assert_has(
        &Ran::of(project.command(&["index"]).current_dir(project.root.join("inner"))).ok(),
        "Indexed 1 file",
    );
    assert!(project.root.join("inner/.graphflow/index.db").is_file());
}

#[test]
fn a_question_from_a_subfolder_covers_the_work_tree() {
    let project = Project::shop();
    project.commit_all();
    assert_has(
        &Ran::of(project.command(&["search", "tax_for"]).current_dir(project.root.join("tests")))
            .ok(),
        "shop/tax.py:4-7",
    );
}

#[test]
fn bundles_and_huge_files_are_skipped_but_code_with_long_data_is_not() {
    let project = Project::new("//- render.js\nfunction render() {}");
    project.write("huge.js", "function render(){a()};".repeat(220_000));
    project.write("bundle.js", "function render(){a()};".repeat(1_000));
    project.write("compiled.js", "function render() {}\n//# sourceMappingURL=compiled.js.map\n");
    project.write("words.js", format!("const words = '{}';\n", "abcdefgh".repeat(2_000)));
    std::fs::File::create(project.root.join("table.c")).unwrap().set_len(50 << 20).unwrap();
    assert_eq!(
        project.skips(),
        [
            "bundle.js: minified or bundled",
            "compiled.js: minified or bundled",
            "huge.js: too large",
            "table.c: too large"
        ]
    );
    assert_eq!(list(&project.json(&["search", "render"])["files"]).len(), 1);
}

#[test]
fn more_files_than_sqlite_has_variables_come_and_go() {
    let project = Project::new("//- kept.py");
    (0..40_000).for_each(|number| project.write(format!("many/{}/{number}.txt", number % 50), "x"));
    assert_eq!(project.json(&["index"])["indexedFiles"], 40_001);
    std::fs::remove_dir_all(project.root.join("many")).unwrap();
    assert_eq!(project.json(&["index"])["removedFiles"], 40_000);
}

#[test]
fn a_function_is_found_at_its_line_however_the_file_was_saved() {
    let code = "\n\ndef find_me():\n    return '🎉'\n";
    let commented = |comment: &[u8]| [b"# ", comment, code.as_bytes()].concat();
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}# c{code}").encode_utf16().flat_map(order).collect()
    };
    let saved: [Vec<u8>; 7] = [
        commented(b"caf\xe9"),
        commented(b"\xd7\xdc\xbc\xdb"),
        commented("\u{fffd}".as_bytes()),
        format!("\u{feff}# c{code}").into(),
        format!("# c{code}").replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let project = Project::new("");
    for bytes in saved {
        project.write("a.py", bytes);
        assert_eq!(project.best_symbol("find_me"), "a.py:3-4 find_me");
        assert_has(
            &project.text(&["context", "preview", "find_me"]),
            "(3-4)\ndef find_me():\n    return '🎉'\n",
        );
    }
}

#[test]
fn long_text_is_cut_between_characters() {
    let party = "🎉".repeat(700);
    let project = Project::new(&format!("//- a.py\ndef party(a='{party}'):\n    '''{party}'''"));
    assert!(
        string(&project.json(&["search", "party"])["symbols"][0]["signature"]).ends_with("🎉…")
    );
    assert_has(&project.text(&["graph", "outline", "a.py"]), "🎉…");
}

#[test]
fn no_file_can_sink_the_run() {
    let project = Project::new(
        "//- fine.py\ndef fine(): pass\n//- broken.py\ndef before(): pass\ndef (((( orphaned_words\n",
    );
    let deep = |open: &str, close: &str| open.repeat(30_000) + &close.repeat(30_000);
    project.write("brackets.py", format!("x = {}", deep("[\n", "]\n")));
    project.write("calls.js", deep("f(\n", ")\n"));
    project.write("blocks.rs", format!("fn f() {}", deep("{\n", "}\n")));
    project.write("macros.rs", format!("fn f() {{ {} }}", deep("m!(\n", ")\n")));
    project.write(
        "chain.ts",
        format!("class A {{ m(): A {{}} }}\nnew A(){}", "\n.m()".repeat(30_000)),
    );
    project.write("package.json", deep("[\n", "]\n"));
    let inspection = project.json(&["graph", "inspect"]);
    let flagged: Vec<String> =
        list(&inspection["problems"]).iter().map(|problem| string(&problem["path"])).collect();
    assert_eq!(flagged, ["blocks.rs", "broken.py", "package.json"]);
    assert_eq!(project.best_symbol("fine"), "fine.py:1-1 fine");
    assert_eq!(project.best_symbol("before"), "broken.py:1-1 before");
    assert_eq!(project.json(&["search", "orphaned_words"])["files"][0]["path"], "broken.py");
}

#[test]
fn secrets_and_outside_files_reach_no_answer_and_no_store() {
    let label = "OPENSSH PRIVATE KEY-----";
    let project = Project::new(&format!(
        r#"
        //- .env
        DATABASE=zzmarker1
        //- keys/deploy
        -----BEGIN {label}
        zzmarker2
        -----END {label}
        //- app.yml
        database:
          password: zzmarker3
        //- settings.py
        API_KEY = "zzmarker4"
        //- graphflow.config.json
        {{"graphPolicy": {{"include": [".env", "keys/", "../*", "link.py"]}}}}"#
    ));
    let beside = project.outside("beside.py");
    std::fs::write(&beside, "database = 'zzmarker5'\n").unwrap();
    symlink(&beside, project.root.join("link.py")).unwrap();

    let mut said = project.text(&["graph", "export"]);
    for query in ["database password", "API_KEY", "private key"] {
        said += &project.text(&["context", "preview", query]);
    }
    assert_has(&said, "password: REDACTED");
    for path in [".env", "keys/deploy", "../beside.py", beside.to_str().unwrap(), "link.py"] {
        project
            .run(&["context", "preview", "--anchors", path])
            .fails(1, "names nothing in the index");
        project.run(&["search", "database", "--path", path]).fails(1, "not an indexed file");
        said += &project.text(&["graph", "source", path]);
    }
    assert_lacks(&said, "zzmarker");
    let own = std::fs::read_dir(project.root.join(".graphflow"))
        .unwrap()
        .map(|file| file.unwrap().path());
    for file in own.filter(|path| path.is_file()).chain(project.layers()) {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("zzmarker"));
    }
}
