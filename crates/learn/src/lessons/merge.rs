//! Merges lessons that say the same. Two that differ in a name, a number, a negation or an order
//! do not, however many words they share.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_memory::{Lesson, Subject};

use super::MAX_SUBJECTS;

/// They add nothing to what a lesson says.
const FILLERS: &str = "a an the always please remember note that is are be it you must should need needs make sure just also here";
/// What follows one of these decides the meaning.
const PIVOTS: &str = "not no never t dont avoid without unless except only before after instead than from into over if when until";
/// The longer of two lessons adds at most this share of words.
const MAX_ADDED: f64 = 0.25;
const MIN_SHARED_PAIRS: f64 = 0.5;
/// A lesson is compared with this many others about the same code.
const MAX_COMPARED: usize = 200;

struct Gist {
    words: Vec<String>,
    /// Numbers, signs, and each pivot with the word after it.
    decisive: BTreeSet<String>,
}

impl Gist {
    fn of(text: &str) -> Gist {
        let is_among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let plain = text.split(|c: char| !c.is_alphanumeric() && !"_<>=!+-*/".contains(c));
        let plain = plain.map(|word| word.trim_end_matches('!').to_lowercase());
        let mut plain: Vec<String> =
            plain.filter(|word| !word.is_empty() && !is_among(FILLERS, word)).collect();
        plain.retain(|word| word != "to");
        // Code keeps its spelling: `user` and `users` may be two tables.
        let is_prose = |word: &String| {
            word.bytes().all(|byte| byte.is_ascii_lowercase())
                && !text.contains(&format!("`{word}"))
        };
        let stem = |word: &String| graphflow_text::terms(word).pop().filter(|_| is_prose(word));
        let words: Vec<String> =
            plain.iter().map(|word| stem(word).unwrap_or_else(|| word.clone())).collect();
        let decisive =
            plain.iter().enumerate().filter_map(|(at, word)| match is_among(PIVOTS, word) {
                true => Some(format!("{word} {}", words.get(at + 1).map_or("", String::as_str))),
                false => (!is_prose(word)).then(|| word.clone()),
            });
        Gist { decisive: decisive.collect(), words }
    }

    /// Whether it says all that `other` does, and little more.
    fn covers(&self, other: &Gist) -> bool {
        let [own, theirs] = [self, other].map(|gist| BTreeSet::from_iter(&gist.words));
        let [own_pairs, their_pairs] =
            [self, other].map(|gist| BTreeSet::from_iter(gist.words.windows(2)));
        self.decisive == other.decisive
            && own.is_superset(&theirs)
            && (own.len() - theirs.len()) as f64 <= MAX_ADDED * own.len() as f64
            && own_pairs.intersection(&their_pairs).count() as f64
                >= MIN_SHARED_PAIRS * own_pairs.union(&their_pairs).count() as f64
    }
}

/// The lessons that change: each that is merged, and each that takes in its subjects. Every copy of
/// the same lessons is merged the same way, so a team's copies agree.
pub fn merged(lessons: &[Lesson], now: u64) -> Vec<Lesson> {
    let mut all: Vec<(Gist, &Lesson)> = lessons
        .iter()
        .filter(|one| one.is_in_use())
        .map(|one| (Gist::of(&one.text), one))
        .collect();
    all.retain(|(gist, _)| !gist.words.is_empty());
    all.sort_by_key(|(gist, lesson)| {
        (std::cmp::Reverse(gist.words.len()), lesson.time, &lesson.id)
    });
    let mut kept_by: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let mut changed: BTreeMap<usize, Lesson> = BTreeMap::new();
    for (at, (gist, lesson)) in all.iter().enumerate() {
        let keys: Vec<String> = [gist.words.join(" ")]
            .into_iter()
            .chain(lesson.about.iter().map(|one| one.path.clone()))
            .collect();
        let rivals = keys
            .iter()
            .filter_map(|key| kept_by.get(key))
            .flat_map(|kept| kept.iter().rev().take(MAX_COMPARED));
        let joined = rivals.filter(|&&kept| all[kept].0.covers(gist)).find_map(|&kept| {
            let keeper = changed.get(&kept).unwrap_or(all[kept].1);
            Some((kept, Lesson { about: union(keeper, lesson)?, updated: now, ..keeper.clone() }))
        });
        match joined {
            Some((kept, keeper)) => {
                changed.insert(
                    at,
                    Lesson {
                        merged_into: Some(keeper.id.clone()),
                        updated: now,
                        ..Lesson::clone(lesson)
                    },
                );
                changed.insert(kept, keeper);
            }
            None => keys.into_iter().for_each(|key| kept_by.entry(key).or_default().push(at)),
        }
    }
    changed.into_values().collect()
}

/// `None` if there would be too many. Of one subject, the later print counts.
fn union(a: &Lesson, b: &Lesson) -> Option<Vec<Subject>> {
    let (later, earlier) = if b.time > a.time { (b, a) } else { (a, b) };
    let mut seen = BTreeSet::new();
    let all =
        later.about.iter().chain(&earlier.about).filter(|subject| seen.insert(subject.anchor()));
    Some(all.cloned().collect::<Vec<_>>()).filter(|all| all.len() <= MAX_SUBJECTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn say_the_same(a: &str, b: &str) -> bool {
        Gist::of(a).covers(&Gist::of(b)) || Gist::of(b).covers(&Gist::of(a))
    }

    #[test]
    fn wording_does_not_count() {
        for (a, b) in [
            ("Run migrations before tests", "Always run the migrations before the tests!"),
            ("Run migrations before tests", "Before the tests, run migrations."),
            (
                "Totals are rounded to whole cents",
                "Remember that totals are rounded to whole cents here",
            ),
            ("Prices are stored in cents", "prices are stored in cents, internally"),
        ] {
            assert!(say_the_same(a, b), "{a} / {b}");
        }
    }

    #[test]
    fn meaning_does() {
        for (a, b) in [
            (
                "Run the slow migrations before the unit tests",
                "Run the unit tests before the slow migrations",
            ),
            ("Do cache the tax rates of each country", "Don't cache the tax rates of each country"),
            ("Cache the tax rates of each country", "Never cache the tax rates of each country"),
            ("Retry the gateway call at most 3 times", "Retry the gateway call at most 5 times"),
            (
                "Lock `user` while the nightly import runs",
                "Lock `users` while the nightly import runs",
            ),
            ("Keep the pool size < the worker count", "Keep the pool size > the worker count"),
            ("Refunds call payments", "Payments call refunds"),
            ("税率必须缓存", "税率不能缓存"),
        ] {
            assert!(!say_the_same(a, b), "{a} / {b}");
        }
    }
}
