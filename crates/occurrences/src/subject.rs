//! What ranking a leftover needs to know of the symbol.
//! A run stores this. Add fields with defaults; rename and remove none.

use graphflow_graph::{Family, Language, RelPath};
use graphflow_text::{bare_name, is_among, words};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subject {
    pub name: String,
    pub path: String,
    /// The types that have it.
    pub owners: Vec<String>,
    /// That of its file, where the path does not show it.
    pub language: Language,
    pub is_member: bool,
    pub is_data: bool,
    pub is_callable: bool,
    /// A parameter or a local variable, which is in scope on these lines of `path`.
    pub local_to: Option<(u32, u32)>,
    /// Whether nothing else in the project is defined with its name.
    pub is_unique: bool,
    /// Whether types from outside the project may have it, through an extension or a trait.
    pub extends_outside: bool,
}

impl Subject {
    pub fn word(&self) -> &str {
        bare_name(&self.name)
    }

    pub fn family(&self) -> Option<Family> {
        self.language.family().or(Language::of(&self.path).family())
    }

    /// The name that its module has in an import.
    pub fn module(&self) -> &str {
        RelPath::new(&self.path).module_name()
    }

    /// Whether it has several words, so that nothing spells it by chance.
    pub(crate) fn is_compound(&self) -> bool {
        words(&self.name).len() > 1
    }

    /// Whether nothing else, in the project or in a common library, is likely to have its name.
    pub(crate) fn is_rare(&self) -> bool {
        self.is_unique && !self.is_common()
    }

    pub(crate) fn is_common(&self) -> bool {
        is_among(&self.word().replace('_', "").to_lowercase(), include_str!("common-members.txt"))
    }

    /// Whether a variable of this name looks like one of its owners, as `vet` and `current_user` do.
    pub(crate) fn resembles_owner(&self, variable: &str) -> bool {
        let last = words(variable)
            .into_iter()
            .rfind(|word| !is_among(word, "db obj row instance record model entity"))
            .unwrap_or_default();
        last.len() > 2 && self.owners.iter().any(|owner| words(owner).contains(&last))
    }
}
