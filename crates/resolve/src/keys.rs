use graphflow_graph::{Family, SymbolKey};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One thing that resolving can depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

/// What a file can announce to files that do not know its path.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Topic {
    /// It is in this package, or in one below it.
    Package,
    /// It defines this name in this package.
    Member,
    /// It extends a type of this name.
    Extension,
    /// It gives another name to a type of this name.
    Alias,
    /// It is the manifest or the top of an importable unit of this name.
    Library,
    /// It declares the module at this path, or is a module inside this folder.
    Parent,
    /// It defines a macro of this name.
    Macro,
    /// It has this file name.
    FileName,
    /// It declares a method of this name, outside the type's own definition.
    Method,
    /// It exports this name.
    Export,
    /// It holds a part of a class of this name. With a member's name added, that part defines it.
    Part,
    /// It is a manifest of the code in this folder.
    Folder,
}

impl Key {
    /// That there is a file at `path`, and what it says if it is a manifest.
    pub(crate) fn file(path: &str) -> Key {
        Key(0).and(path)
    }

    pub(crate) fn published(family: Family, topic: Topic, name: &str) -> Key {
        Key((family as u64 + 1) << 8 | topic as u64).and(name)
    }

    /// On a file's key: everything that is bound to `name` in that file.
    pub(crate) fn and(self, name: &str) -> Key {
        Key(xxh3_64_with_seed(name.as_bytes(), self.0))
    }

    /// On a file's key: the file's glob imports.
    pub(crate) fn globs(self) -> Key {
        self.def(SymbolKey::FILE)
    }

    /// On a file's key: all that the file binds.
    pub(crate) fn names(self) -> Key {
        self.globs().globs()
    }

    /// On a file's key: one of its definitions.
    pub(crate) fn def(self, def: SymbolKey) -> Key {
        Key(xxh3_64_with_seed(&def.0.to_le_bytes(), !self.0))
    }

    /// Half the size, for storing. A collision only resolves a file again needlessly.
    pub fn short(self) -> u32 {
        self.0 as u32
    }
}
