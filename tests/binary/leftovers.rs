//! `callers` and `references` account for every place that spells the name.

use expect_test::expect;

use crate::support::{Project, assert_has};

#[test]
fn what_is_not_proven_is_shown_with_its_reason() {
    let project = Project::new(
        r#"
//- mill.py
class Mill:
    def grind(self): pass
class Other:
    def stop(self): pass
def run(pool, anything, grind):
    pool.submit(anything.grind)  # grind later
    getattr(anything, "grind")
    return grind
//- page.html
<p>{{ mill.grind }}</p>
//- jobs.yaml
job: mill.Mill.grind
//- bin/run
#!/usr/bin/env python
Mill().grind()
//- .env
grind=hunter2hunter2
"#,
    );
    project.write("big.py", format!("Mill().grind()\n{}", "x = 1\n".repeat(400)));
    project.write("odd.txt", "\0 grind");
    project.write("private/use.py", "Mill().grind()");
    project.configure(
        serde_json::json!({ "graphPolicy": { "maxFileBytes": 2000, "exclude": ["private/"] } }),
    );
    expect![[r###"
        ## callers of mill.py#Mill.grind (2-2): 1, and 5 possible
        Unlikely to matter: file not indexed (binary): odd.txt:1; file not indexed (may hold secrets): .env:1.
        Not searched: private/ (excluded by config).
        jobs.yaml
         1: job: mill.Mill.grind
        ### Possible: not proven, so check each
        bin/run
         2 [unknown receiver]: Mill().grind()
        mill.py
         6 #run [unknown receiver]: pool.submit(anything.grind)  # grind later
         7 #run [string]: getattr(anything, "grind")
        big.py
         1 [file not indexed (too large)]: Mill().grind()
        page.html
         1 [template]: <p>{{ mill.grind }}</p>
    "###]].assert_eq(&project.text(&["graph", "callers", "Mill.grind"]));
}

#[test]
fn an_inherited_method_is_a_target() {
    let project = Project::new(
        "
//- Owners.java
import lib.Repository;
class Base { void load() {} }
class Cache extends Base {}
interface Owners extends Repository {}
interface Pets extends Repository {}
class Page {
  void a(Owners owners) { owners.save(1); }
  void b(Pets pets, Cache cache) { pets.save(1); cache.load(); }
}
",
    );
    expect![[r#"
        ## callers of Owners.save, inherited from outside the project: 1
        Owners.java
         7 #Page.a: void a(Owners owners) { owners.save(1); }
    "#]]
    .assert_eq(&project.text(&["graph", "callers", "Owners.save"]));
    assert_has(&project.text(&["graph", "callers", "Cache.load"]), "cache.load()");
    assert_has(&project.text(&["graph", "references", "Owners.java:2#load"]), "cache.load()");
}
