//! The adaptive budget: little for a plain name, more for a task that is spread over many files.

use crate::{Question, Ranking};

const NAME_SHARE: f64 = 0.4;
/// A file that scores this share of the best is part of the task.
const PART_OF_TASK: f64 = 0.8;
/// What each such file adds after the first, and the most that they add up to.
const SHARE_PER_FILE: f64 = 0.5;
const MAX_SHARE: f64 = 3.0;

pub(super) fn adapted(usual: usize, question: &Question, ranking: &Ranking) -> usize {
    let best = ranking.files.first().map_or(0.0, |hit| hit.score);
    let others =
        ranking.files.iter().skip(1).filter(|hit| hit.score >= PART_OF_TASK * best).count();
    let share = match question.is_name {
        true => NAME_SHARE,
        false => MAX_SHARE.min(1.0 + SHARE_PER_FILE * others as f64),
    };
    (usual as f64 * share).ceil() as usize
}
