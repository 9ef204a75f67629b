//! Which overload a call means, where arguments decide. See [`check_calls`].

use crate::support::{Project, assert_has, check_calls, string};

/// Each line that ends in `// NAME` calls the definition on the line that ends in `// = NAME`. One that
/// ends in `// none` has no edge.
#[track_caller]
fn check_overloads(path: &str, source: &str) {
    let project = Project::new("");
    project.write(path, source);
    let mark = |line: u64| {
        source.lines().nth(line as usize - 1).unwrap().split_once("// ").map(|(_, mark)| mark)
    };
    let calls = project.text(&["graph", "export", "--format", "calls"]);
    let calls = Vec::from_iter(
        calls.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()),
    );
    for line in 1..=source.lines().count() as u64 {
        let Some(wanted) = mark(line).filter(|mark| !mark.starts_with('=')) else { continue };
        let own = calls.iter().filter(|call| call["line"] == line);
        let found = own.map(|call| {
            mark(call["targetEndLine"].as_u64().unwrap())
                .map_or(string(&call["targetName"]), |mark| mark[2..].to_owned())
        });
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter((wanted != "none").then_some(wanted)),
            "line {line}"
        );
    }
}

#[test]
fn csharp_chooses_as_the_compiler_does_or_not_at_all() {
    check_overloads(
        "Log.cs",
        r#"using System;
        class Tag {}
        class Log {
            void Write<T>(string text, T value) {} // = generic
            void Write(string text, params object[] values) {} // = many
            void Write(string text, ReadOnlySpan<object> values, int count) {} // = span
            void Mark(Tag tag) {} // = tag
            void Mark(int code) {} // = code
            void Each(Action<Tag> one) {} // = one
            void Each(Func<Tag, int, bool> two) {} // = two
            void Pad(int width = 0, string fill = "") {} // = pad
            void Pad(Tag tag) {}
            void Run(object[] all, Outside unknown) {
                Write("", 1); // generic
                Write("", all); // many
                Write("", 1, 2, 3); // many
                Write("", [1]); // many
                Write("", unknown.Values); // none
                Mark(2); // code
                Mark(unknown.Get()); // none
                Each(tag => {}); // one
                Each((tag, at) => true); // two
                Pad(fill: "."); // pad
            }
        }"#,
    );
}

#[test]
fn csharp_tells_namesakes_by_their_number_of_type_parameters() {
    check_overloads(
        "Pool.cs",
        "class Pool { public void Take() {} } // = plain
        class Pool<T> { public void Take() {} } // = generic
        class Use {
            void Make() {} // = make
            void Make<T>() {} // = typed
            void Run(Pool a, Pool<int> b) {
                a.Take(); // plain
                b.Take(); // generic
                Make(); // make
                Make<int>(); // typed
            }
            Pool<int> Fresh() {
                return new(); // generic
            }
        }",
    );
}

#[test]
fn csharp_extension_methods_need_their_namespace_and_a_fitting_receiver() {
    let project = check_calls(
        r#"
        //- Ext.cs
        namespace Lab.Wiring;
        public class Tray { public void Fill(int count) {} }
        public static class Ext {
            public static IServices AddLab(this IServices all) => all;
            public static void Fill(this Tray tray, string label) {}
            public static T Second<T>(this IEnumerable<T> all) => default;
        }
        //- Boot.cs
        using Lab.Wiring;
        class Boot {
            void Run(IServices services, Tray tray, List<Tray> trays, IOther other) {
                services.AddLab().AddLab();  @@ Ext.cs#Ext.AddLab
                tray.Fill(1);  @@ Ext.cs#Tray.Fill
                tray.Fill("a");  @@ Ext.cs#Ext.Fill
                trays.Second().Fill(1);  @@ Ext.cs#Ext.Second Ext.cs#Tray.Fill
                Ext.AddLab(services);  @@ Ext.cs#Ext.AddLab
                other.AddLab();
            }
        }
        //- Apart.cs
        class Apart { void Run(IServices services) { services.AddLab(); } }"#,
    );
    assert_has(&project.text(&["graph", "callers", "AddLab"]), "other.AddLab()");
}

#[test]
fn java_gathers_arguments_last() {
    check_overloads(
        "Text.java",
        r#"import java.util.*;
        class Text {
            void add(char sign) {} // = char
            void add(CharSequence text) {} // = text
            void join(Collection<String> all) {} // = collection
            void join(String... all) {} // = many
            void run(List<String> list, String[] array) {
                add('a'); // char
                add("a" + 1); // text
                join(list); // collection
                join(array); // many
                join("a", "b"); // many
            }
        }"#,
    );
}

#[test]
fn cpp_operators_and_declarations_are_calls_but_not_on_pointers() {
    check_overloads(
        "mass.cpp",
        "struct Mass {
            Mass operator+(const Mass& other) const { return other; } // = plus
            int operator ()(int times) const { return times; } // = call
            int operator[](int at) { return at; } // = index
        }; // = mass
        bool operator==(const Mass& a, const Mass& b) { return true; } // = equal
        void run(Mass a, Mass* p, Mass* q, int n) {
            a + a; // plus
            a(2); // call
            a[1]; // index
            a == *p; // equal
            p == q; // none
            p + n; // none
            p[1]; // none
            n + n; // none
            Mass b; // mass
            Mass c{}; // mass
            Mass* d; // none
        }",
    );
}

#[test]
fn kotlin_follows_casts_and_receivers() {
    check_calls(
        "
        //- Seat.java
        package a;
        public class Seat { public Seat getNext() { return this; } public void fold() {} }
        //- ride.kt
        package a
        sealed interface Ride
        class Bus : Ride {
            fun board() {}
            fun stop() = apply { board() }  @@ Bus.board
        }
        class Tram
        internal constructor(val seat: Seat) : Ride {
            fun board() {}
        }
        fun bus(set: Bus.() -> Unit) {}
        fun Context.toast() {}
        fun go(r: Ride, context: Context) {
            when (r) {
                is Bus -> r.stop().board()  @@ Bus.stop Bus.board
                else -> r.board()
            }
            if (r is Bus) r.board()  @@ Bus.board
            bus { board() }  @@ bus Bus.board
            context.toast()  @@ Context.toast
            if (r !is Tram) return
            r.board()  @@ Tram.board
            r.seat.next.fold()  @@ Seat.java#Seat.fold
        }",
    );
}

#[test]
fn an_extension_of_an_alias_is_one_of_its_type() {
    check_calls(
        "
        //- Box.kt
        class Box<T>
        typealias Texts = Box<String>
        //- Uses.kt
        fun Texts.clear() {}
        fun run(box: Box<String>) {
            box.clear()  @@ Texts.clear
        }",
    );
}
