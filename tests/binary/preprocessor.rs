//! C, C++ and C# as real headers write them, with macros and conditionals.

use crate::support::{Project, assert_lacks, check_calls, list};

#[track_caller]
fn assert_is_read_whole(project: &Project) {
    assert_eq!(list(&project.json(&["graph", "inspect"])["problems"]), &[] as &[serde_json::Value]);
}

#[test]
fn macros_that_mark_declarations_hide_none() {
    let project = check_calls(
        r#"
        //- api.h
        API int (top) (State *state);
        API Number (number) (State *state);
        PUBLIC(Node *) parse(const char *text);
        BOOL WINAPI start(void);
        API void stop(int code) NORETURN FORMAT(1, 2);
        #define TWICE(x) do { /* once */ (x); \
            /* twice */ stop(0); } while (0)  @@ stop
        //- api.c
        #include "api.h"
        API int top (State *state) { return 0; }
        fast_inline Node *inner(void) { return 0; }
        #ifdef WIDE
        long size(void) {
        #else
        int size(void) {
        #endif
            LIST_FOREACH(node, all) {
                inner();  @@ inner
            }
            TWICE(0);  @@ api.h#TWICE
            number(0); parse(""); start();  @@ api.h#number api.h#parse api.h#start
            return (*top)(0);  @@ top
        }"#,
    );
    assert_is_read_whole(&project);
}

#[test]
fn qt_classes_keep_their_members() {
    let project = check_calls(
        r#"
        //- dial.h
        QT_BEGIN_NAMESPACE
        class QLabel;
        QT_END_NAMESPACE
        class DIAL_EXPORT Dial : public QWidget {
            Q_OBJECT
            Q_PROPERTY(int angle READ angle NOTIFY turned)
        public:
            Q_INVOKABLE int angle() const { return 1; }
        signals:
            void turned(int by);
        public slots:
            void reset();
        private:
            int last GUARDED_BY(lock);
        };
        //- dial.cpp
        #include "dial.h"
        void Dial::reset() {
            emit turned(angle());  @@ dial.h#Dial::turned dial.h#Dial::angle
        }"#,
    );
    assert_is_read_whole(&project);
}

#[test]
fn a_conditional_can_split_a_csharp_signature() {
    let project = check_calls(
        "
        //- Map.cs
        class Map {
            void Find(
        #if SPANS
                ReadOnlySpan<char> key,
        #else
                string key,
        #endif
                int level) {}
            void Run() { Find(\"a\", 1); }  @@ Map.Find
        }",
    );
    assert_is_read_whole(&project);
}

#[test]
fn a_secret_in_what_the_grammar_is_spared_is_still_masked() {
    let project = Project::new(
        "
        //- db.c
        #define OPEN() /* password=hunter2x9 */ open()
        int connect(void) { return login(
        #ifdef LIVE
            0
        #else
            \"password=opensesame7\"
        #endif
        ); }",
    );
    let found = project.text(&["grep", "password"]);
    assert_lacks(&found, "hunter2x9");
    assert_lacks(&found, "opensesame7");
}

#[test]
fn compile_commands_give_the_include_path_even_if_git_ignores_them() {
    let project = check_calls(
        r#"
        //- .gitignore
        build/
        //- build/compile_commands.json
        [{"directory": "/work/fw/build", "file": "../app/main.c", "command": "cc -DKEY=1 -I ../boards/west -c ../app/main.c"}]
        //- build/main.o.c
        void blink(void) {}
        //- boards/east/board.h
        static void blink(void) {}
        //- boards/west/board.h
        static void blink(void) {}
        //- app/main.c
        #include "board.h"
        int main(void) { blink(); }  @@ boards/west/board.h#blink"#,
    );
    assert_lacks(&project.text(&["grep", "KEY"]), "-DKEY");
}

#[test]
fn a_static_function_is_seen_only_through_an_include() {
    check_calls(
        r#"
        //- math.h
        static inline int twice(int n) { return 2 * n; }
        //- own.c
        static int half(int n) { return n / 2; }
        int other(void) { return twice(1); }
        //- main.c
        #include "math.h"
        int main(void) { return twice(half(2)); }  @@ math.h#twice"#,
    );
}

#[test]
fn an_operator_can_be_called_by_name() {
    check_calls(
        "
        //- mass.cpp
        struct Mass { Mass operator+(Mass) const; int operator()(Mass) const; };
        void sum(Mass a, Mass *b) {
            a.operator+(a);  @@ Mass::operator+
            b->operator()(a);  @@ Mass::operator()
        }",
    );
}

#[test]
fn qt_code_is_read_whole_and_its_translations_are_skipped() {
    let project = check_calls(
        "
        //- view.cpp
        struct View {
            void close(Text why = {}) {
                Q_UNUSED(why)
                connect(this, SIGNAL(moved(int, int)), other, SLOT(close()));
                connect(other, SIGNAL(done()), this, SLOT(close()));  @@ View::close
            }
        };
        //- app_de.ts
        <?xml version=\"1.0\"?><!DOCTYPE TS><TS/>",
    );
    assert_lacks(&project.text(&["graph", "inspect"]), "syntax error");
}
