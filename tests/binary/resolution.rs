//! Which calls become edges, in the languages that have an answer key. See [`check_calls`].

use crate::support::{Project, assert_has, assert_lacks, check_calls, list, string};

#[test]
fn a_name_alone_makes_no_edge() {
    let project = check_calls(
        "
        //- a.py
        def get(key): pass
        def save(): pass
        class Store:
            later = lambda self: get(0)  @@ get
            def get(self, key): pass
            def save(self):
                save()  @@ save
        def uses(d: dict, unknown):
            d.get(1)
            {}.get(2)
            unknown.get(3)
        def shadows(get):
            get(4)
        def hoists():
            get(5)
            get = 1
        //- b.py
        get(6)
        //- c.js
        get(7); anything.get(8);
        //- d.rs
        fn save() {}
        fn f() {
            let save = save();  @@ save
            save();
        }",
    );
    let callers = project.text(&["graph", "callers", "Store.get"]);
    assert_has(&callers, ": 0, and 1 possible");
    assert_has(&callers, "unknown.get(3)");
}

#[test]
fn python_imports() {
    check_calls(
        "
        //- src/app/__init__.py
        from .core.db import load as exported
        //- src/app/core/__init__.py
        //- src/app/core/db.py
        def load(): pass
        def _private(): pass
        //- src/app/listed.py
        __all__ = ['shown']
        def shown(): pass
        def open(): pass
        //- star.py
        from app.listed import *
        shown(open())  @@ src/app/listed.py#shown
        //- src/app/web/load.py
        def load(): pass
        //- src/app/web/cli.py
        from ..core.db import load
        def main():
            load()  @@ src/app/core/db.py#load
        //- tests/cli.py
        import app.core.db
        from app import exported
        from app.core import db as m
        from app.core.db import *
        from requests import get
        def main():
            app.core.db.load()  @@ src/app/core/db.py#load
            exported()  @@ src/app/core/db.py#load
            m.load()  @@ src/app/core/db.py#load
            load()  @@ src/app/core/db.py#load
            _private(); get()
            main()  @@ main",
    );
}

#[test]
fn python_receivers() {
    check_calls(
        r#"
        //- a.py
        from typing import Generic, Optional, TypeVar
        T = TypeVar("T")
        def logged(f): pass
        class Base:
            def run(self): return self
        class Left(Base): pass
        class Right(Base):
            def run(self): pass
        class Both(Left, Right):
            def __init__(self, job: "Optional[Base]"):
                self.job = job
            @logged  @@ logged
            def run(self):
                super().run()  @@ Right.run
                self.job.run()  @@ Base.run
                self.__class__(None).run()  @@ Both.run
        class Box(Generic[T]):
            def get(self) -> T: pass
        def uses(box: Box[Right], jobs: dict[str, Base], other):
            box.get().run()  @@ Box.get Right.run
            [job.run() for job in jobs.values()]  @@ Base.run
            made = Left()  @@ Left
            made.run().run()  @@ Base.run
            made = other
            made.run()
            if isinstance(other, Right):
                other.run()  @@ Right.run
            other.run()"#,
    );
}

#[test]
fn typescript_imports() {
    let project = check_calls(
        r#"
        //- config/base.json
        {"compilerOptions": {"baseUrl": "../src", /* comment */ "paths": {"@/*": ["*"],}}}
        //- tsconfig.json
        {"extends": "./config/base"}
        //- src/a.ts
        export function a() {}
        export default function main() {}
        //- src/index.ts
        export * from './a.js';
        export { default as Main } from './a';
        //- src/use.ts
        import { a } from '@/a';
        import { a as viaBase } from 'a';
        import * as all from '.';
        import { Main } from './index.js';
        import { button } from '@acme/ui/button';
        import { gone } from './gone';
        import { a as foreign } from 'left-pad';
        a();  @@ src/a.ts#a
        viaBase();  @@ src/a.ts#a
        all.a();  @@ src/a.ts#a
        Main();  @@ src/a.ts#main
        button();  @@ packages/ui/src/button.tsx#button
        gone(); foreign();
        //- packages/ui/package.json
        {"name": "@acme/ui", "exports": {"./*": {"import": "./dist/*.js"}}}
        //- packages/ui/src/button.tsx
        export const button = () => <div/>;
        //- web/jsconfig.json
        {"compilerOptions": {"paths": {"@/*": ["./lib/*"]}}}
        //- web/lib/a.js
        exports.a = function () {};
        //- web/lib/whole.cjs
        module.exports = function whole() {};
        //- web/use.jsx
        const { a } = require('@/a');
        const whole = require('./lib/whole.cjs');
        const Card = () => null;
        a();  @@ web/lib/a.js#a
        whole();  @@ web/lib/whole.cjs#whole
        <div><Card/></div>;  @@ Card"#,
    );
    assert_has(&project.text(&["graph", "inspect"]), "1 unresolved import");
}

#[test]
fn typescript_receivers() {
    check_calls(
        "
        //- a.ts
        interface Job { run(): void }
        class Real implements Job {
          run() {}
          static run() {}
          retry = () => this.run();  @@ Real.run
        }
        class Queue<T extends Job> {
          constructor(private jobs: T[]) {}
          first(): T { this.jobs.forEach(job => job.run()); }  @@ Job.run
          async later(): Promise<this> {}
        }
        async function uses(queue: Queue<Real>, map: Map<string, Job>, { job }: { job: Job }, any: any) {
          (await queue.later()).first().retry();  @@ Queue.later Queue.first Real.retry
          map.get('a')?.run();  @@ Job.run
          job.run();  @@ Job.run
          any.run();
          if (any instanceof Real) any.retry();  @@ Real.retry
          any.onload = () => new Real();  @@ Real
        }
        //- b.js
        function Old() {}
        Old.prototype.run = function () { this.stop(); };  @@ Old.stop
        Old.prototype.stop = function () {};
        new Old().run();  @@ Old Old.run
        const again = function Old() { Old(); };  @@ again
        const api = { load() {} };
        api.load();  @@ api.load",
    );
}

#[test]
fn rust_modules_and_crates() {
    check_calls(
        r#"
        //- core/Cargo.toml
        [package]
        name = "acme-core"
        //- core/src/lib.rs
        #[macro_use] mod macros;
        pub mod store;
        #[path = "odd/place.rs"]
        mod moved;
        pub use moved::*;
        pub fn top() {}
        //- core/src/macros.rs
        macro_rules! twice { ($e:expr) => {} }
        //- core/src/odd/place.rs
        pub fn placed() { super::top() }  @@ core/src/lib.rs#top
        //- core/src/store.rs
        mod disk;
        pub use self::disk::open as connect;
        //- core/src/store/disk.rs
        pub fn open() { twice!(crate::top()); }  @@ core/src/macros.rs#twice core/src/lib.rs#top
        mod tests {
            use super::*;
            fn t() { assert!(matches!(open(), _)); }  @@ open
        }
        //- app/Cargo.toml
        [package]
        name = "app"
        [dependencies]
        renamed = { package = "acme-core", path = "../core" }
        //- app/src/main.rs
        use renamed::{placed, store::{self, connect}};
        fn main() {
            placed();  @@ core/src/odd/place.rs#placed
            connect();  @@ core/src/store/disk.rs#open
            store::connect();  @@ core/src/store/disk.rs#open
            acme_core::top(); other::top();
        }"#,
    );
}

#[test]
fn rust_receivers() {
    check_calls(
        "
        //- lib.rs
        trait Run { fn run(&self); fn twice(&self) { self.run() } }  @@ Run::run
        struct Job { name: String }
        enum Slot { Full { job: Job }, Empty }
        impl Job {
            fn new() -> Self { todo!() }
            fn name(&self) -> &str { &self.name }
            fn len(&self) {}
        }
        impl Run for Job { fn run(&self) {} }
        fn uses<T>(bound: T, boxed: Box<dyn Run>, jobs: Vec<Job>, slot: Slot, maybe: Option<Job>) where T: Run {
            bound.run();  @@ Run::run
            boxed.run();  @@ Run::run
            Job::new().twice();  @@ Job::new Run::twice
            jobs.iter().map(|job| job.name()).count();  @@ Job::name
            jobs.len();
            if let Slot::Full { job } = slot { job.run() }  @@ Job::run
            maybe?.name().len();  @@ Job::name
        }",
    );
}

#[test]
fn cycles_and_broken_manifests_end_in_a_warning() {
    let project = Project::new(
        r#"
        //- a.py
        from b import B, lost
        class A(B):
            def f(self): self.nowhere()
        //- b.py
        from a import A, lost
        class B(A): pass
        //- ts/tsconfig.json
        {"extends": "./tsconfig.base.json"}
        //- ts/tsconfig.base.json
        {"extends": "./tsconfig.json"}
        //- ts/a.ts
        export * from './b';
        import 'anything';
        //- ts/b.ts
        export * from './a';
        import { none } from './a';
        //- bad/tsconfig.json
        {"compilerOptions":
        //- Cargo.toml
        [package
        //- src/lib.rs
        #[path = "lib.rs"] mod own;
        type Loop = Loop;
        fn f(x: Loop) { x.g(); crate::own::own::f(x); }"#,
    );
    let inspection = project.json(&["graph", "inspect"]);
    let problems: String = list(&inspection["problems"])
        .iter()
        .map(|one| format!("{}: {}\n", string(&one["path"]), string(&one["problem"])))
        .collect();
    for warning in [
        "a.py: line 1: `lost` is imported in a cycle",
        "a.py: line 2: `A` inherits from itself",
        "ts/a.ts: ts/tsconfig.json extends itself",
        "bad/tsconfig.json: not a valid manifest",
        "Cargo.toml: not a valid manifest",
    ] {
        assert_has(&problems, warning);
    }
    assert_lacks(&problems, "`B` is imported");
}
