//! The file that a team commits: one lesson a line, in the order of their ids, so that git merges it.

use std::collections::BTreeMap;

use graphflow_error::{Context, Result, bail, ensure};
use graphflow_state::Lesson;
use graphflow_text::content_hash;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{MAX_CHARS, MAX_SUBJECTS, cleaned};

const FORMAT: u32 = 1;
const MAX_LESSONS: usize = 20_000;
const MAX_LINE_BYTES: usize = 128 << 10;
const MAX_ID_BYTES: usize = 40;

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(default)]
    format: u32,
    #[serde(flatten)]
    lesson: Lesson,
}

/// Lessons by their ids.
pub type Shared = BTreeMap<String, Lesson>;

/// An error begins with its line's number. Of two lines with one id, the later edit counts.
pub fn read(text: &str) -> Result<Shared> {
    let mut shared = Shared::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let lesson = read_line(line).with_context(|| format!("line {number}"))?;
        if shared.get(&lesson.id).is_none_or(|other| other.updated <= lesson.updated) {
            shared.insert(lesson.id.clone(), lesson);
        }
        ensure!(shared.len() <= MAX_LESSONS, "it has over {MAX_LESSONS} lessons");
    }
    Ok(shared)
}

fn read_line(line: &str) -> Result<Lesson> {
    ensure!(!line.starts_with("<<<<<<<"), "a merge conflict; keep the lines of both sides");
    ensure!(line.len() <= MAX_LINE_BYTES, "over {} KB", MAX_LINE_BYTES >> 10);
    // The parser's own message could repeat a secret from a file that was named by mistake.
    let Ok(Line { format, mut lesson }) =
        serde_json::from_str(line).map(with_subjects).and_then(serde_json::from_value)
    else {
        bail!("not a lesson in JSON")
    };
    ensure!(format <= FORMAT, "written by a newer GraphFlow; upgrade this one");
    ensure!(format > 0 || !lesson.text.trim().is_empty(), "no `text`");
    ensure!(
        lesson.text.chars().count() <= MAX_CHARS && lesson.about.len() <= MAX_SUBJECTS,
        "a lesson has at most {MAX_CHARS} characters and {MAX_SUBJECTS} subjects"
    );
    lesson.text = cleaned(&lesson.text);
    if lesson.id.is_empty() {
        lesson.id = super::id_from(content_hash(said(&lesson).as_bytes()) as u64);
    }
    let is_plain = lesson.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    ensure!(
        is_plain && lesson.id.len() <= MAX_ID_BYTES,
        "an id is up to {MAX_ID_BYTES} letters, digits and `-`"
    );
    ensure!(lesson.time.max(lesson.updated) < 1 << 53, "a time is in milliseconds since 1970");
    Ok(lesson)
}

/// A person writes a subject as its anchor.
fn with_subjects(mut line: Value) -> Value {
    for subject in line.get_mut("about").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(anchor) = subject.as_str() {
            let (path, name) = anchor.split_once('#').unwrap_or((anchor, ""));
            *subject = json!({ "path": path, "name": name });
        }
    }
    line
}

/// All of it that a person decides.
fn said(lesson: &Lesson) -> String {
    lesson
        .about
        .iter()
        .fold(lesson.text.clone(), |all, subject| format!("{all}\n{}", subject.anchor()))
}

/// Whether the file's version is to be kept. One that was edited by hand has its old time.
fn is_newer(shared: &Lesson, own: &Lesson) -> bool {
    shared.updated > own.updated || (shared.updated == own.updated && said(shared) != said(own))
}

/// The lessons to store.
pub fn imported(own: &[Lesson], shared: Shared) -> Vec<Lesson> {
    let own: BTreeMap<&String, &Lesson> = own.iter().map(|lesson| (&lesson.id, lesson)).collect();
    let taken = shared.into_values().filter_map(|lesson| match own.get(&lesson.id) {
        None => Some(lesson),
        Some(own) if is_newer(&lesson, own) => {
            Some(Lesson { run: own.run.clone(), step: own.step.clone(), ..lesson })
        }
        Some(_) => None,
    });
    taken.collect()
}

/// The file with `own` lessons put in. Others' lines stay, and one that was deleted says so.
pub fn exported(own: Vec<Lesson>, mut shared: Shared) -> (String, usize) {
    for lesson in own {
        if shared.get(&lesson.id).map_or(!lesson.is_deleted(), |other| !is_newer(other, &lesson)) {
            shared.insert(lesson.id.clone(), lesson);
        }
    }
    let count = shared.values().filter(|lesson| !lesson.is_deleted()).count();
    (shared.values().map(|lesson| line(lesson) + "\n").collect(), count)
}

pub fn line(lesson: &Lesson) -> String {
    json!(Line { format: FORMAT, lesson: lesson.clone() }).to_string()
}
