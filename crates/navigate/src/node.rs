use graphflow_graph::{FileId, NodeId, RelPath, Role};
use graphflow_snapshot::{Result, Snapshot, anchor};
use graphflow_store::StoredSymbol;
use serde::Serialize;

/// What a target can be.
#[derive(Debug, Clone)]
pub enum Node {
    Folder(String),
    File(FileId),
    Symbol(StoredSymbol),
}

/// A node as answers show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Place {
    pub id: String,
    pub path: String,
    pub name: String,
    pub kind: String,
    pub start_line: u32,
    pub end_line: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_utf8: bool,
}

impl Node {
    pub fn folder(path: &str) -> Node {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        Node::Folder(if path == "." { "" } else { path }.to_owned())
    }

    pub fn load(snapshot: &Snapshot, id: NodeId) -> Result<Node> {
        Ok(if id.is_file() {
            Node::File(id.file())
        } else {
            Node::Symbol(snapshot.store.symbol(id)?)
        })
    }

    pub fn symbol(&self) -> Option<&StoredSymbol> {
        if let Node::Symbol(symbol) = self { Some(symbol) } else { None }
    }

    pub fn anchor(&self, snapshot: &Snapshot) -> Result<String> {
        Ok(self.place(snapshot)?.id)
    }

    pub fn files(&self, snapshot: &Snapshot) -> Vec<FileId> {
        match self {
            Node::Folder(path) => snapshot.catalog.under(path).iter().map(|file| file.id).collect(),
            Node::File(file) | Node::Symbol(StoredSymbol { file, .. }) => vec![*file],
        }
    }

    /// The node and everything in it, in path and line order.
    pub fn contents(&self, snapshot: &Snapshot) -> Result<Vec<NodeId>> {
        let mut ids = Vec::new();
        for file in self.files(snapshot) {
            let symbols = snapshot.symbols(file)?;
            match self {
                Node::Symbol(outer) => {
                    let is_inside = |inner: &&StoredSymbol| {
                        inner.key != outer.key
                            && outer.span.covers(inner.span)
                            && inner.qualified_name.starts_with(&outer.qualified_name)
                    };
                    ids.extend(
                        [outer]
                            .into_iter()
                            .chain(symbols.iter().filter(is_inside))
                            .map(StoredSymbol::id),
                    );
                }
                _ => ids
                    .extend([file.into()].into_iter().chain(symbols.iter().map(StoredSymbol::id))),
            }
        }
        Ok(ids)
    }

    pub fn role(&self, snapshot: &Snapshot) -> Result<Role> {
        match self {
            Node::Folder(_) => Ok(Role::Source),
            Node::File(file) => Ok(snapshot.file(*file)?.role),
            Node::Symbol(symbol) => snapshot.role_of(symbol),
        }
    }

    pub(crate) fn place(&self, snapshot: &Snapshot) -> Result<Place> {
        let whole = |id: String, path: &str, kind: &str, end_line: u32| Place {
            id,
            path: path.to_owned(),
            name: RelPath::new(path).name().to_owned(),
            kind: kind.to_owned(),
            start_line: 1,
            end_line,
            not_utf8: snapshot.catalog.at(path).is_some_and(|file| file.masking.is_lossy),
        };
        Ok(match self {
            Node::Folder(path) if path.is_empty() => whole("./".to_owned(), ".", "module", 1),
            Node::Folder(path) => whole(format!("{path}/"), path, "module", 1),
            Node::File(file) => {
                let file = snapshot.file(*file)?;
                whole(file.path.clone(), &file.path, "file", file.lines.max(1))
            }
            Node::Symbol(symbol) => Place {
                id: anchor::of_symbol(snapshot, symbol)?,
                path: snapshot.file(symbol.file)?.path.clone(),
                name: symbol.qualified_name.clone(),
                kind: symbol.kind.to_string(),
                start_line: symbol.span.start,
                end_line: symbol.span.end,
                not_utf8: snapshot.file(symbol.file)?.masking.is_lossy,
            },
        })
    }
}
