//! `impact --diff` sees every edit, or says that it cannot.

use crate::support::{Project, assert_has};

fn impact(project: &Project, args: &[&str]) -> String {
    project.text(&[&["graph", "impact", "--diff"], args].concat())
}

#[test]
fn an_edit_that_git_does_not_show_by_default_counts() {
    let ways: [fn(&Project); 2] = [
        |project| project.write(".git/info/attributes", "*.py -diff\n"),
        |project| _ = project.git(&["update-index", "--assume-unchanged", "shop/tax.py"]),
    ];
    for hide in ways {
        let project = Project::shop();
        project.commit_all();
        hide(&project);
        project.edit("shop/tax.py", "is known", "was found");
        assert_has(&impact(&project, &[]), "Cart.total");
    }
}

#[test]
fn an_edit_in_a_submodule_counts_before_and_after_its_commit() {
    let (library, project) = (Project::shop(), Project::new("//- main.py\nx = 1"));
    library.commit_all();
    project.commit_all();
    project.git(&["submodule", "--quiet", "add", library.root.to_str().unwrap(), "lib"]);
    project.commit_all();
    project.edit("lib/shop/tax.py", "is known", "was found");
    assert_has(&impact(&project, &[]), "Cart.total");
    project.git(&["-C", "lib", "commit", "--quiet", "--all", "--message=edit"]);
    assert_has(&impact(&project, &[]), "Cart.total");
}

#[test]
fn a_clone_without_old_files_takes_all_of_a_changed_file() {
    let (origin, project) = (Project::shop(), Project::new(""));
    origin.commit_all();
    origin.edit("shop/tax.py", "is known", "was found");
    origin.commit_all();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", origin.root.display());
    project.git(&["clone", "--quiet", "--filter=blob:none", &url, "."]);
    drop(origin);
    assert_has(&impact(&project, &["HEAD~1"]), "Cart.total");
}
