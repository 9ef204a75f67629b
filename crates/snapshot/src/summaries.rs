//! How a snapshot reaches the summaries that models wrote.

/// Where summaries are kept. A failure there does not fail the question.
pub trait Summaries {
    fn text(&self, key: i64) -> Option<String>;
    /// Those with any of `terms`, best first.
    fn matching(&self, terms: &[&str], limit: usize) -> Vec<Match>;
}

pub struct Match {
    /// These three are its passage's.
    pub key: i64,
    pub name: String,
    pub qualified_name: String,
    pub text: String,
    pub score: f64,
}
