//! The signals that scores are sums of. `docs/benchmarks.md` says how the weights were chosen.

use graphflow_graph::Role;
use graphflow_snapshot::learned::LearnedBoost;
use serde::Serialize;

/// What one signal gave to a score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Share {
    pub signal: &'static str,
    /// From 0 to 1: the signal's strength beside the best candidate's. A learned one has its weight in it.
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

impl Explanation {
    pub(crate) fn with(
        mut self,
        LearnedBoost { history, head_start, episodes }: LearnedBoost,
    ) -> Explanation {
        let all =
            [("history", history), ("headStart", head_start), ("episodes", episodes)].into_iter();
        let shares = all.map(|(signal, value)| Share {
            signal,
            value: value.min(1.0),
            share: self.role_factor * value,
        });
        self.signals.extend(shares.filter(|share| share.value != 0.0));
        self
    }
}

macro_rules! signals {
    ($(#[$about:meta])* $set:ident { $($(#[$doc:meta])* $signal:ident $label:literal = $weight:literal $(of $whole:literal)?,)* }) => {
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
                    let best = all.iter().map(|(factor, one)| factor * one.$signal).fold(f64::MIN_POSITIVE, f64::max)$(.max($whole))?;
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
        /// BM25 against its text: of the question, of its sentences without its code, of the title.
        body "body" = 0.045,
        prose "prose" = 0.100,
        title "title" = 0.024,
        /// BM25 of the title against the names of its symbols.
        names "names" = 0.073,
        path "path" = 0.068,
        /// The best of its symbols, by all that is known of them but their file.
        best_symbol "bestSymbol" = 0.132,
        /// How many of its symbols come close to that.
        symbols "symbols" = 0.124,
        /// The decisions that its best symbol makes. A wrapper makes none.
        logic "logic" = 0.040,
        /// Runs of three words that the question shares with it.
        phrases "phrases" = 0.024,
        /// Words of the title that stand close together in it.
        proximity "proximity" = 0.054,
        /// It builds a message that the question quotes.
        message "message" = 0.018 of 1.0,
        /// The question names one of its symbols.
        mention "mention" = 0.031,
        /// The question names its path or module.
        named "named" = 0.060,
        /// A stack trace passes through it, the deeper the better.
        frame "frame" = 0.049,
        /// What PageRank, personalised on the best hits, brings to it from other files.
        page_rank "pageRank" = 0.049,
        /// It is behind a name in the question: called by it, or its base.
        behind "behind" = 0.036,
        /// Matching tests call it.
        tested "tested" = 0.035,
        /// Another hit is in its folder.
        folder "folder" = 0.037,
        /// The vector of one of its symbols is near the question's.
        meaning "meaning" = 0.3 of 1.0,
        /// A model's summary of it, or of one of its symbols, has the title's words.
        summary "summary" = 0.3 of 1.0,
        /// The caller has it in hand, or has a file that uses it.
        focus "focus" = 0.3,
        /// It spells out the whole question, which is a sentence or an identifier of several words.
        verbatim "verbatim" = 1.5,
        /// The question is nothing but the name of one of its symbols, or its path.
        exact "exact" = 8.0,
    }
}

signals! {
    /// Why a symbol may be the answer.
    SymbolSignals {
        file "file" = 0.219,
        name "name" = 0.018,
        /// Its qualified name says all that the title does. Being the best at that is not enough.
        coverage "coverage" = 0.036 of 1.0,
        /// The question against the name of its class.
        owner "owner" = 0.031,
        /// BM25 of the question against its text, by the terms that set it apart within its file.
        body "body" = 0.083,
        /// How much of the title is in its text at all.
        title "title" = 0.022,
        phrases "phrases" = 0.031,
        message "message" = 0.035 of 1.0,
        mention "mention" = 0.032,
        title_mention "titleMention" = 0.041,
        /// The question names its class.
        owner_mention "ownerMention" = 0.027,
        /// It is the best of its file, or close to it.
        lead "lead" = 0.104,
        /// A strong symbol stands just before or after it.
        neighbour "neighbour" = 0.009,
        /// Its lines of code.
        lines "lines" = 0.079,
        frame "frame" = 0.090,
        page_rank "pageRank" = 0.038,
        behind "behind" = 0.023,
        /// Behaviour lives in functions, so they outrank the classes and data around them.
        callable "callable" = 0.083,
        meaning "meaning" = 0.3 of 1.0,
        summary "summary" = 0.3 of 1.0,
        verbatim "verbatim" = 1.5,
        exact "exact" = 8.0,
    }
}

/// What a score is multiplied by for the kind of file that it is in.
pub(crate) fn role_factor(role: Role, wanted: Option<Role>) -> f64 {
    match (role, wanted) {
        _ if Some(role) == wanted => 1.0,
        (Role::Source, None) => 1.0,
        (Role::Source, Some(_)) => 0.6,
        (Role::Other, None) => 0.6,
        _ => 0.45,
    }
}
