//! Paths inside the root.

/// A path from the root, with `/` between its parts on every system. The root itself is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RelPath<'p>(&'p str);

impl<'p> RelPath<'p> {
    pub fn new(path: &'p str) -> RelPath<'p> {
        RelPath(path)
    }

    pub fn folder(self) -> &'p str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn name(self) -> &'p str {
        self.0.rsplit_once('/').map_or(self.0, |(_, name)| name)
    }

    /// The name up to its last dot.
    pub fn stem(self) -> &'p str {
        RelPath(self.without_extension()).name()
    }

    /// Whether it stands for its folder, as `index.ts` does.
    pub fn is_folder_module(self) -> bool {
        ["__init__", "index", "mod", "lib"].contains(&self.stem())
    }

    /// The name that an import knows it by.
    pub fn module_name(self) -> &'p str {
        if self.is_folder_module() { RelPath(self.folder()).name() } else { self.stem() }
    }

    /// Empty if the name has no dot.
    pub fn extension(self) -> &'p str {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    pub fn without_extension(self) -> &'p str {
        let split = self.0.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'));
        split.map_or(self.0, |(rest, _)| rest)
    }

    /// The folders around it, innermost first, ending with the root.
    pub fn ancestors(self) -> impl Iterator<Item = &'p str> {
        self.0.rmatch_indices('/').map(move |(end, _)| &self.0[..end]).chain([""])
    }

    /// Whether it is `place`, or lies in the folder `place`.
    pub fn is_within(self, place: &str) -> bool {
        place.is_empty()
            || self
                .0
                .strip_prefix(place)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The number of parts that it starts with as `other` does.
    pub fn shared_depth(self, other: &str) -> usize {
        self.0.split('/').zip(other.split('/')).take_while(|(own, other)| own == other).count()
    }

    /// `None` if `relative` is absolute, or leads out of the root.
    pub fn join(self, relative: &str) -> Option<String> {
        if relative.starts_with('/') {
            return None;
        }
        let mut path = String::with_capacity(self.0.len() + 1 + relative.len());
        for part in self.0.split(['/']).chain(relative.split(['/', '\\'])) {
            match part {
                "" | "." => {}
                ".." if path.is_empty() => return None,
                ".." => path.truncate(path.rfind('/').unwrap_or(0)),
                _ => path.extend([if path.is_empty() { "" } else { "/" }, part]),
            }
        }
        Some(path)
    }
}

#[test]
fn a_dot_in_a_folder_is_no_extension() {
    let parts = |path| {
        let path = RelPath::new(path);
        [path.folder(), path.name(), path.stem(), path.extension()]
    };
    assert_eq!(parts("v1.2/cart.test.ts"), ["v1.2", "cart.test.ts", "cart.test", "ts"]);
    assert_eq!(parts("v1.2/Makefile"), ["v1.2", "Makefile", "Makefile", ""]);
    assert_eq!(Vec::from_iter(RelPath::new("a/b/c.py").ancestors()), ["a/b", "a", ""]);
    assert_eq!(RelPath::new("a/b").join("../c"), Some("a/c".to_owned()));
    assert_eq!(RelPath::new("a").join("../../c"), None);
}
