//! The lines that change when a definition or a file goes elsewhere.

use graphflow_graph::{Edge, Family, NodeId, RelPath, SymbolKind};
use graphflow_navigate::Node;
use graphflow_snapshot::Snapshot;
use graphflow_store::{FileRow, StoredSymbol};

use super::change::Change;
use super::targets::{Finder, safe_path};
use super::{Grounding, Layer, ask_about};
use crate::task::{Goal, Kind};
use crate::{Result, spells};

/// The file that a symbol moves to. It may be new.
pub(super) fn place_for(finder: &Finder, symbol: &StoredSymbol, goal: &Goal) -> Grounding<String> {
    let (snapshot, destination) =
        (finder.snapshot, goal.roles.destination.as_deref().unwrap_or_default());
    let own = snapshot.file(symbol.file)?;
    let is_path =
        goal.roles.names.iter().any(|(word, _)| word.text == destination && word.is_path());
    if finder.all(destination, &[])?.is_empty() && is_path {
        return Ok(beside(own, destination)?);
    }
    match finder.one(destination, &[], |node| matches!(node, Node::File(_)))? {
        Node::File(file) | Node::Symbol(StoredSymbol { file, .. }) => {
            Ok(snapshot.file(file)?.path.clone())
        }
        Node::Folder(folder) => {
            let files = snapshot.catalog.under(&folder).iter().map(|file| file.path.clone());
            ask_about(
                destination,
                format!("Which file in {folder}/ should `{}` go to?", symbol.name),
                files.collect(),
            )
        }
    }
}

/// A bare file name stays in the folder of `file`.
fn beside(file: &FileRow, path: &str) -> Result<String> {
    let whole =
        if path.contains('/') { path.to_owned() } else { format!("./{}/{path}", file.folder()) };
    safe_path(&whole)
        .ok_or_else(|| crate::Error::Invalid(format!("{path} is not a path inside the project")))
}

impl Change<'_> {
    pub fn move_symbol(&mut self, symbol: &StoredSymbol, destination: &str) -> Result<()> {
        let (snapshot, family) = (self.snapshot, std::slice::from_ref(symbol));
        self.define(family)?;
        self.footprint.write(destination, Layer::Definition, 0);
        self.footprint.targets.push(format!("{destination}#{}", symbol.qualified_name));
        self.footprint.introduces.push(destination.to_owned());
        let home = snapshot.file(symbol.file)?;
        if destination.ends_with(".rs") && snapshot.catalog.at(destination).is_none() {
            // A new Rust file is no module until its parent declares it.
            let folder = RelPath::new(destination).folder();
            let parents =
                ["/mod.rs", ".rs", "/lib.rs", "/main.rs"].map(|end| format!("{folder}{end}"));
            let parent = parents.iter().find(|path| snapshot.catalog.at(path).is_some());
            parent.into_iter().for_each(|path| self.footprint.write(path, Layer::Definition, 0));
        }
        let imports = snapshot.store.edges_to(home.id.into())?;
        for edge in self.uses(family)?.iter().filter(|edge| edge.line > 0) {
            // One that comes by it through a re-export, or shares its package, need not change.
            let text = snapshot.lines(edge.written_in)?;
            let names_home = |import: &Edge| {
                import.written_in == edge.written_in
                    && (spells(&import.name, home.rel_path().module_name())
                        || text
                            .get(import.line as usize - 1)
                            .is_some_and(|line| spells(line, home.rel_path().module_name())))
            };
            match imports.iter().any(names_home)
                || edge.written_in == home.id
                || symbol.kind == SymbolKind::Method
            {
                true => self.write_use(edge)?,
                false => self.footprint.read(&self.path(edge.written_in)?, 0),
            }
        }
        let shares_scope = home.language.family() == Some(Family::Go)
            && home.folder() != RelPath::new(destination).folder();
        for one in
            self.survey(family)?.proven.iter().filter(|one| shares_scope || one.file == home.id)
        {
            self.footprint.write(&self.path(one.file)?, Layer::Uses, one.line);
        }
        self.spellings(&format!("{}.{}", home.rel_path().module_name(), symbol.name))
    }

    /// Moves, renames or removes a file or a folder.
    pub fn files(&mut self, node: &Node) -> Result<()> {
        let (snapshot, files) = (self.snapshot, node.files(self.snapshot));
        self.footprint.targets.push(node.anchor(snapshot)?);
        for &id in &files {
            let file = snapshot.file(id)?;
            self.footprint.write(&file.path, Layer::Definition, 0);
            self.footprint.changed.extend(Node::File(id).contents(snapshot)?);
            if let Some(new) = new_path(snapshot, self.goal, node, file)? {
                self.footprint.write(&new, Layer::Definition, 0);
                self.footprint.introduces.push(new);
            }
            let name = if let Node::Folder(folder) = node {
                RelPath::new(folder).name()
            } else {
                file.rel_path().module_name()
            };
            self.footprint.name = name.to_owned();
            for edge in
                snapshot.store.edges_to(NodeId::from(id))?.iter().filter(|edge| edge.line > 0)
            {
                let text = snapshot.lines(edge.written_in)?;
                let line = text.get(edge.line as usize - 1).map_or("", String::as_str);
                if self.goal.kind == Kind::Remove || spells(&edge.name, name) || spells(line, name)
                {
                    self.write_use(edge)?;
                }
            }
            self.spellings(&file.path)?;
        }
        Ok(())
    }
}

pub(super) fn new_path(
    snapshot: &Snapshot,
    goal: &Goal,
    node: &Node,
    file: &FileRow,
) -> Result<Option<String>> {
    let Some(destination) = &goal.roles.destination else { return Ok(None) };
    let name = file.rel_path().name();
    let has_extension = RelPath::new(destination).name().contains('.');
    let path = match node {
        Node::Folder(folder) => {
            let is_container =
                goal.kind == Kind::Move && !snapshot.catalog.under(destination).is_empty();
            let parent = RelPath::new(folder).folder();
            match () {
                () if is_container => format!("{destination}/{}", &file.path[parent.len()..]),
                () if goal.kind == Kind::Rename && !destination.contains('/') => {
                    format!("{parent}/{destination}/{}", &file.path[folder.len()..])
                        .trim_start_matches('/')
                        .to_owned()
                }
                () => format!("{destination}/{}", &file.path[folder.len()..]),
            }
        }
        _ if has_extension => destination.clone(),
        _ if goal.kind == Kind::Move => format!("{destination}/{name}"),
        _ => format!("{destination}{}", &file.path[file.without_extension().len()..]),
    };
    beside(file, &path).map(Some)
}
