//! One file under several names: through a link, in other case, or with accents in another form.

use crate::support::{Project, assert_has, symlink};

#[test]
fn an_absolute_path_can_reach_the_root_through_a_link() {
    let project = Project::shop();
    symlink(&project.root, project.outside("link")).unwrap();
    let target = format!("{}#tax_for", project.outside("link/shop/tax.py").display());
    assert_eq!(
        project.text(&["graph", "callers", &target]),
        project.text(&["graph", "callers", "shop/tax.py#tax_for"])
    );
}

#[test]
fn a_move_can_change_only_the_case_of_a_name() {
    let project = Project::new(
        "
        //- Cart.ts
        export const total = 1;
        //- main.ts
        import { total } from './Cart';",
    );
    project.text(&["apply", "move Cart.ts to cart.ts"]);
    assert_eq!(project.indexed_paths(&[]), ["cart.ts", "main.ts"]);
    assert_has(&project.read("main.ts"), "'./cart'");
    project.text(&["apply", "--undo"]);
    assert_eq!(project.indexed_paths(&[]), ["Cart.ts", "main.ts"]);
    assert_eq!(project.read("Cart.ts"), "export const total = 1;\n");
}

#[cfg(any(windows, target_os = "macos"))]
#[test]
fn a_move_onto_another_file_in_other_case_is_refused() {
    let project =
        Project::new("//- Cart.ts\nexport const a = 1;\n//- basket.ts\nexport const b = 2;");
    project.run(&["apply", "move basket.ts to cart.ts"]).stops_with("takes cart.ts for Cart.ts");
    assert_eq!(project.read("Cart.ts"), "export const a = 1;\n");
}

#[cfg(any(windows, target_os = "macos"))]
#[test]
fn an_exclude_holds_in_any_case() {
    let project = Project::new("//- a.py\n//- Private/b.py");
    project.configure(serde_json::json!({ "graphPolicy": { "exclude": ["private/"] } }));
    assert_eq!(project.indexed_paths(&[]), ["a.py"]);
}

#[test]
fn a_name_with_separate_accents_is_composed_where_the_disk_takes_both_for_one() {
    let project = Project::new("");
    project.write("cafe\u{301}.py", "def old_name(): pass\n");
    project.write("prive\u{301}.py", "x = 1\n");
    project.write("cle\u{301}.py", "x = 1\n");
    project.write(".gitignore", "privé.py\ncle\u{301}.py\n");
    let expected: &[&str] = match project.root.join("café.py").exists() {
        true => &[".gitignore", "café.py"],
        false => &[".gitignore", "cafe\u{301}.py", "prive\u{301}.py"],
    };
    assert_eq!(project.indexed_paths(&[]), expected);
    project.text(&["apply", "rename old_name to new_name"]);
    assert_eq!(project.read("cafe\u{301}.py"), "def new_name(): pass\n");
}
