//! The changes whose every line the graph knows: a rename, a new signature, a move, a removal.

use graphflow_context::{View, anchor};
use graphflow_graph::{CONSTRUCTORS, Edge, EdgeKind, FileId, NodeId, Role};
use graphflow_navigate::{Node, entrances};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_syntax::Language;

use super::targets::{Finder, family, safe_path};
use super::{Footprint, Grounding, Layer, ask};
use crate::task::{Goal, Kind, Roles};
use crate::{Result, counted, spells};

/// A name that more files spell is a word of the language, and they say nothing of this symbol.
const MAX_SPELLING_FILES: usize = 300;
/// The files that stand for their folder.
const FOLDER_STEMS: [&str; 4] = ["__init__", "index", "mod", "lib"];

/// `None` if the goal turns out to be about some lines rather than about a definition.
pub(super) fn ground(finder: &Finder, goal: &Goal) -> Grounding<Option<Footprint>> {
    let (view, kind, Roles { subjects, within, destination, .. }) =
        (finder.view, goal.kind, &goal.roles);
    if subjects.is_empty() && matches!(kind, Kind::Remove | Kind::Move) {
        return Ok(None);
    } else if subjects.is_empty() {
        return ask(
            format!("Which definition does \"{}\" mean?", goal.text),
            finder.ranked(&goal.text)?,
        );
    }
    let mut change = Change { view, goal, footprint: Footprint::default() };
    for subject in subjects {
        if kind != Kind::Signature && is_local(finder, subject, within)? {
            return Ok(None);
        }
        let is_callable = |node: &Node| {
            node.symbol().is_some_and(|symbol| symbol.kind.is_callable() || symbol.kind.is_type())
        };
        let node = finder.one(
            subject,
            within,
            if kind == Kind::Signature { is_callable } else { |_| true },
        )?;
        if destination.is_none() && matches!(kind, Kind::Rename | Kind::Move) {
            let what = if kind == Kind::Rename { "be its new name" } else { "it go to" };
            return ask(
                format!("What should {what}? Say \"{kind} `{subject}` to …\"."),
                finder.anchors(&[node])?,
            );
        }
        match (&node, kind) {
            (Node::Symbol(symbol), Kind::Signature) => change.signature(symbol)?,
            (Node::Symbol(symbol), Kind::Move) => {
                change.move_symbol(symbol, &place_for(finder, symbol, goal)?)?
            }
            (Node::Symbol(symbol), _) => change.rename_or_remove(symbol)?,
            (_, Kind::Signature) => {
                return ask(
                    format!("Which function of {subject} is meant?"),
                    finder.ranked(&goal.text)?,
                );
            }
            _ => change.files(&node)?,
        }
    }
    let mut footprint = change.footprint;
    let is_taken =
        |id: &&String| matches!(anchor::resolve(view, id), Ok(anchor::Anchored::Symbol(_)));
    if let Some(taken) = footprint
        .targets
        .get(1)
        .filter(|_| kind == Kind::Rename && subjects.len() == 1)
        .filter(is_taken)
    {
        return ask(
            format!("{taken} exists already. Which other name should `{}` get?", subjects[0]),
            Vec::new(),
        );
    }
    let files = |layer: Layer| footprint.writes.values().filter(|edit| edit.layer == layer).count();
    let parts = [
        (Layer::Definition, "its definition or exports"),
        (Layer::Implementations, "overrides or implementations"),
        (Layer::Uses, "uses"),
    ];
    let parts = parts
        .iter()
        .filter(|(layer, _)| files(*layer) > 0)
        .map(|(layer, what)| format!("{} with {what}", counted(files(*layer), "file")));
    footprint.reason = format!("the graph gives {}", parts.collect::<Vec<_>>().join(", "));
    Ok(Some(footprint))
}

/// Whether `name` is no definition, but a word inside what the task names as its place.
fn is_local(finder: &Finder, name: &str, within: &[String]) -> Result<bool> {
    let Some(place) =
        within.last().filter(|_| finder.all(name, within).is_ok_and(|all| all.is_empty()))
    else {
        return Ok(false);
    };
    for node in finder.all(place, &[])? {
        let Some(&file) = node.files(finder.view).first() else { continue };
        let is_inside = |line: u32| node.symbol().is_none_or(|symbol| symbol.span.contains(line));
        if (1..)
            .zip(finder.view.lines(file)?.iter())
            .any(|(line, text)| is_inside(line) && spells(text, name))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The file that a symbol moves to. It may be new.
fn place_for(finder: &Finder, symbol: &StoredSymbol, goal: &Goal) -> Grounding<String> {
    let (view, destination) = (finder.view, goal.roles.destination.as_deref().unwrap_or_default());
    let own = view.file(symbol.file)?;
    let is_path =
        goal.roles.names.iter().any(|(word, _)| word.text == destination && word.is_path());
    if finder.all(destination, &[])?.is_empty() && is_path {
        return Ok(beside(own, destination)?);
    }
    match finder.one(destination, &[], |node| matches!(node, Node::File(_)))? {
        Node::File(file) | Node::Symbol(StoredSymbol { file, .. }) => {
            Ok(view.file(file)?.path.clone())
        }
        Node::Folder(folder) => {
            let files = view.catalog.under(&folder).iter().take(12).map(|file| file.path.clone());
            ask(format!("Which file in {folder}/ should `{}` go to?", symbol.name), files.collect())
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

fn stem(file: &FileRow) -> &str {
    let mut parts = file.without_extension().rsplit('/');
    parts.find(|part| !FOLDER_STEMS.contains(part)).unwrap_or_default()
}

/// History is not rewritten when a name changes.
fn is_history(path: &str) -> bool {
    let path = path.to_lowercase();
    ["change", "history", "news", "release", "whatsnew", "whats_new", "upgrad", "migrat"]
        .iter()
        .any(|word| path.contains(word))
}

struct Change<'c> {
    view: &'c View<'c>,
    goal: &'c Goal,
    footprint: Footprint,
}

impl Change<'_> {
    fn path(&self, file: FileId) -> Result<String> {
        Ok(self.view.file(file)?.path.clone())
    }

    /// The first of `family` is the one that the others follow.
    fn define(&mut self, family: &[StoredSymbol]) -> Result<()> {
        self.footprint.targets.push(anchor::of_symbol(self.view, &family[0])?);
        self.footprint.name = family[0].name.clone();
        for (at, member) in family.iter().enumerate() {
            let layer = if at == 0 { Layer::Definition } else { Layer::Implementations };
            self.footprint.write(&self.path(member.file)?, layer, member.line);
            self.footprint.changed.push(member.id());
        }
        Ok(())
    }

    fn uses(&self, family: &[StoredSymbol]) -> Result<Vec<Edge>> {
        let all = family.iter().map(|member| self.view.store.edges_to(member.id()));
        Ok(all.collect::<graphflow_store::Result<Vec<_>>>()?.concat())
    }

    fn write_use(&mut self, edge: &Edge) -> Result<()> {
        let file = self.view.file(edge.written_in)?;
        let own = file.without_extension().rsplit('/').next().unwrap_or_default();
        let text = self.view.lines(file.id)?;
        let line =
            text.get((edge.line as usize).wrapping_sub(1)).map_or("", |line| line.trim_start());
        let exports =
            FOLDER_STEMS.contains(&own) || line.starts_with("export ") || line.starts_with("pub ");
        let is_export = edge.kind == EdgeKind::Imports && exports && file.role == Role::Source;
        self.footprint.write(
            &file.path,
            if is_export { Layer::Definition } else { Layer::Uses },
            edge.line,
        );
        Ok(())
    }

    /// Calls of the name whose receiver is not known.
    fn read_possible_callers(&mut self, symbol: &StoredSymbol) -> Result<()> {
        let family = |path: &str| Language::of(path).and_then(|language| language.family);
        let own = family(&self.path(symbol.file)?);
        for used in self.view.store.open_uses_named(&symbol.name)? {
            let path = self.path(used.source.file())?;
            if used.kind == EdgeKind::Calls && family(&path) == own {
                self.footprint.read(&path, used.line);
                self.footprint
                    .writes
                    .entry(path)
                    .and_modify(|edit| _ = edit.lines.insert(used.line));
            }
        }
        Ok(())
    }

    fn signature(&mut self, symbol: &StoredSymbol) -> Result<()> {
        let symbols = self.view.symbols(symbol.file)?;
        let builds_it = |member: &&StoredSymbol| {
            member.parent == symbol.key
                && (CONSTRUCTORS.contains(&member.name.as_str()) || member.name == symbol.name)
        };
        let symbol =
            symbols.iter().find(builds_it).filter(|_| symbol.kind.is_type()).unwrap_or(symbol);
        let mut family = family(self.view, symbol)?;
        self.define(&family)?;
        let classes = entrances(self.view, symbol)?.into_iter().map(|(entrance, _)| entrance);
        family.extend(classes.filter(|entrance| entrance.kind.is_type()));
        if let Some(class) = family.iter().find(|member| member.kind.is_type()) {
            self.footprint.name = class.name.clone();
        }
        for edge in self.uses(&family)? {
            let is_function =
                family.iter().any(|member| member.id() == edge.target && member.kind.is_callable());
            match edge.kind {
                EdgeKind::Calls if !self.goal.roles.is_optional => self.write_use(&edge)?,
                EdgeKind::Calls => self.footprint.read(&self.path(edge.written_in)?, 0),
                // Whoever is handed the function calls it with the old arguments.
                EdgeKind::References if is_function => {
                    self.footprint.read(&self.path(edge.written_in)?, edge.line)
                }
                _ => {}
            }
        }
        if self.goal.roles.is_optional { Ok(()) } else { self.read_possible_callers(symbol) }
    }

    fn rename_or_remove(&mut self, symbol: &StoredSymbol) -> Result<()> {
        let mut family = family(self.view, symbol)?;
        if self.goal.kind == Kind::Remove && family[0] != *symbol {
            // Without an override, its callers get the method that it overrode.
            self.footprint.read(&self.path(family[0].file)?, family[0].line);
            return self.define(std::slice::from_ref(symbol));
        }
        self.define(&family)?;
        if let Some(new) = &self.goal.roles.destination {
            let new = new.rsplit(['.', ':']).next().unwrap_or(new);
            let old = self.footprint.targets.last().and_then(|old| old.strip_suffix(&symbol.name));
            self.footprint.targets.extend(old.map(|owner| format!("{owner}{new}")));
            self.footprint.introduces.push(new.to_owned());
        }
        let namesakes = self.view.store.symbols_named(&symbol.name)?;
        // In some languages a constructor bears its class's name.
        let builds_it =
            |other: &&StoredSymbol| other.file == symbol.file && other.parent == symbol.key;
        family.extend(namesakes.iter().filter(builds_it).cloned());
        for edge in self.uses(&family)? {
            // A use through an alias keeps its spelling.
            if edge.line > 0
                && (edge.name == symbol.name
                    || self.goal.kind == Kind::Remove
                    || edge.kind == EdgeKind::Imports)
            {
                self.write_use(&edge)?;
            }
        }
        self.read_possible_callers(symbol)?;
        let is_unique = namesakes.iter().all(|other| {
            other.name != symbol.name
                || family.contains(other)
                || other.kind == graphflow_graph::SymbolKind::Section
        });
        let owned = symbol.qualified_name.rsplit(['.', ':']).filter(|part| !part.is_empty()).nth(1);
        let is_telling = graphflow_text::words(&symbol.name).len() > 1;
        self.spellings(&symbol.name, |line, is_docs| {
            let is_qualified = owned.is_some_and(|owner| {
                [".", "::", "#"]
                    .iter()
                    .any(|joint| spells(line, &format!("{owner}{joint}{}", symbol.name)))
            });
            let is_marked = is_docs
                && line.split('`').skip(1).step_by(2).any(|code| spells(code, &symbol.name));
            is_qualified || (is_unique && (is_telling || is_marked))
        })
    }

    /// Takes in the lines that spell `name` where no edge is, and for which `means_it` holds.
    /// Documents must change. In code it is a comment, a string or a use that did not resolve.
    fn spellings(&mut self, name: &str, means_it: impl Fn(&str, bool) -> bool) -> Result<()> {
        let postings =
            graphflow_text::terms(name).into_iter().map(|term| self.view.store.postings(&term));
        let rarest =
            postings.collect::<graphflow_store::Result<Vec<_>>>()?.into_iter().min_by_key(Vec::len);
        for posting in
            rarest.filter(|postings| postings.len() <= MAX_SPELLING_FILES).unwrap_or_default()
        {
            let file = self.view.file(posting.file)?;
            let is_docs = file.role == Role::Docs;
            for (line, text) in (1..).zip(self.view.lines(file.id)?.iter()) {
                if !spells(text, name)
                    || !means_it(text, is_docs)
                    || (is_docs && is_history(&file.path))
                {
                    continue;
                } else if is_docs || self.footprint.writes.contains_key(&file.path) {
                    self.footprint.write(&file.path, Layer::Uses, line);
                } else {
                    self.footprint.read(&file.path, line);
                }
            }
        }
        Ok(())
    }

    fn move_symbol(&mut self, symbol: &StoredSymbol, destination: &str) -> Result<()> {
        let (view, family) = (self.view, std::slice::from_ref(symbol));
        self.define(family)?;
        self.footprint.write(destination, Layer::Definition, 0);
        self.footprint.targets.push(format!("{destination}#{}", symbol.qualified_name));
        self.footprint.introduces.push(destination.to_owned());
        let home = view.file(symbol.file)?;
        let imports = view.store.edges_to(home.id.into())?;
        for edge in self.uses(family)?.iter().filter(|edge| edge.line > 0) {
            // One that comes by it through a re-export, or shares its package, need not change.
            let text = view.lines(edge.written_in)?;
            let names_home = |import: &Edge| {
                import.written_in == edge.written_in
                    && (spells(&import.name, stem(home))
                        || text
                            .get(import.line as usize - 1)
                            .is_some_and(|line| spells(line, stem(home))))
            };
            match imports.iter().any(names_home)
                || edge.written_in == home.id
                || symbol.kind == graphflow_graph::SymbolKind::Method
            {
                true => self.write_use(edge)?,
                false => self.footprint.read(&self.path(edge.written_in)?, 0),
            }
        }
        self.spellings(&format!("{}.{}", stem(home), symbol.name), |_, _| true)
    }

    /// Moves, renames or removes a file or a folder.
    fn files(&mut self, node: &Node) -> Result<()> {
        let (view, files) = (self.view, node.files(self.view));
        self.footprint.targets.push(node.anchor(view)?);
        for &id in &files {
            let file = view.file(id)?;
            self.footprint.write(&file.path, Layer::Definition, 0);
            self.footprint.changed.extend(Node::File(id).contents(view)?);
            if let Some(new) = self.new_path(node, file)? {
                self.footprint.write(&new, Layer::Definition, 0);
                self.footprint.introduces.push(new);
            }
            let name = if let Node::Folder(folder) = node {
                folder.rsplit('/').next().unwrap_or(folder)
            } else {
                stem(file)
            };
            self.footprint.name = name.to_owned();
            for edge in view.store.edges_to(NodeId::from(id))?.iter().filter(|edge| edge.line > 0) {
                let text = view.lines(edge.written_in)?;
                let line = text.get(edge.line as usize - 1).map_or("", String::as_str);
                if self.goal.kind == Kind::Remove || spells(&edge.name, name) || spells(line, name)
                {
                    self.write_use(edge)?;
                }
            }
            self.spellings(&file.path, |_, _| true)?;
        }
        Ok(())
    }

    fn new_path(&self, node: &Node, file: &FileRow) -> Result<Option<String>> {
        let Some(destination) = &self.goal.roles.destination else { return Ok(None) };
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let has_extension = destination.rsplit('/').next().is_some_and(|last| last.contains('.'));
        let path = match node {
            Node::Folder(folder) => format!("{destination}/{}", &file.path[folder.len()..]),
            _ if has_extension => destination.clone(),
            _ if self.goal.kind == Kind::Move => format!("{destination}/{name}"),
            _ => format!("{destination}{}", &file.path[file.without_extension().len()..]),
        };
        beside(file, &path).map(Some)
    }
}
