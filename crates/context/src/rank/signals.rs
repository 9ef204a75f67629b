//! The signals that scores are sums of. `docs/search.md` says how the weights were chosen.

use graphflow_graph::Role;
use serde::Serialize;

/// What one signal gave to a score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Share {
    pub signal: &'static str,
    /// From 0 to 1: the signal's strength beside the best candidate's.
    pub value: f64,
    /// The shares of a hit add up to its score.
    pub share: f64,
}

/// Why a hit has its score.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// What the kind of file, such as a test, multiplied each share by.
    pub role_factor: f64,
    pub signals: Vec<Share>,
}

macro_rules! signals {
    ($(#[$about:meta])* $set:ident { $($(#[$doc:meta])* $signal:ident $label:literal = $weight:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, Default)]
        pub(crate) struct $set {
            $($(#[$doc])* pub $signal: f64,)*
        }

        impl $set {
            /// Scales each signal to the best of `all`, each of which comes with its role's factor:
            /// tests and docs repeat a question's words, and must not set the scale for source.
            pub fn normalize<'a>(all: impl IntoIterator<Item = (f64, &'a mut $set)>) {
                let mut all: Vec<_> = all.into_iter().collect();
                $(
                    let best = all.iter().map(|(factor, one)| factor * one.$signal).fold(f64::MIN_POSITIVE, f64::max);
                    all.iter_mut().for_each(|(_, one)| one.$signal = (one.$signal / best).min(1.0));
                )*
            }

            pub fn score(&self) -> f64 {
                0.0 $(+ $weight * self.$signal)*
            }

            pub fn explain(&self, factor: f64) -> Explanation {
                let all = [$(Share { signal: $label, value: self.$signal, share: factor * $weight * self.$signal },)*];
                let signals = all.into_iter().filter(|share| share.value != 0.0).collect();
                Explanation { role_factor: factor, signals }
            }
        }
    };
}

signals! {
    /// Why a file may hold the answer. The title is the question's first line.
    FileSignals {
        /// BM25 of the question against the file's text.
        body "body" = 0.15,
        title "title" = 0.2,
        /// BM25 of the question against the names of its symbols.
        names "names" = 0.05,
        path "path" = 0.08,
        title_path "titlePath" = 0.08,
        /// The best of its symbols, by name, by body and by body against the title.
        best_name "bestName" = 0.1,
        best_body "bestBody" = 0.05,
        best_title "bestTitle" = 0.08,
        /// Runs of three words that the question shares with it.
        phrases "phrases" = 0.06,
        /// The question names one of its symbols.
        mention "mention" = 0.05,
        title_mention "titleMention" = 0.05,
        /// The question names its path or module.
        named "named" = 0.05,
        /// A stack trace passes through it, the deeper the better.
        frame "frame" = 0.05,
        /// What PageRank, personalised on the best hits, brings to it from other files.
        page_rank "pageRank" = 0.06,
        /// Matching tests call it.
        tested "tested" = 0.04,
        size "size" = 0.05,
        /// The caller has it in hand, or has a file that uses it.
        focus "focus" = 0.3,
        /// The question is nothing but the name of one of its symbols, or its path.
        exact "exact" = 4.0,
    }
}

signals! {
    /// Why a symbol may be the answer.
    SymbolSignals {
        file "file" = 0.4,
        name "name" = 0.08,
        title_name "titleName" = 0.08,
        /// The question against the name of its class.
        owner "owner" = 0.03,
        body "body" = 0.12,
        title "title" = 0.08,
        phrases "phrases" = 0.05,
        mention "mention" = 0.04,
        frame "frame" = 0.06,
        page_rank "pageRank" = 0.04,
        size "size" = 0.06,
        /// Behaviour lives in functions, so they outrank the classes and data around them.
        callable "callable" = 0.06,
        exact "exact" = 4.0,
    }
}

/// What a score is multiplied by for the kind of file that it is in.
pub(crate) fn role_factor(role: Role, wanted: Option<Role>) -> f64 {
    match (role, wanted) {
        _ if Some(role) == wanted => 1.0,
        (Role::Source, None) => 1.0,
        (Role::Source, Some(_)) => 0.6,
        (Role::Other, _) => 0.6,
        (Role::Test | Role::Example | Role::Docs | Role::Vendored, _) => 0.45,
    }
}
