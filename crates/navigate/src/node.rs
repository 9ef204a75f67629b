use graphflow_context::{Result, View, anchor};
use graphflow_graph::{FileId, NodeId, Role};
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

    pub fn load(view: &View, id: NodeId) -> Result<Node> {
        Ok(if id.is_file() { Node::File(id.file()) } else { Node::Symbol(view.store.symbol(id)?) })
    }

    pub fn symbol(&self) -> Option<&StoredSymbol> {
        if let Node::Symbol(symbol) = self { Some(symbol) } else { None }
    }

    pub fn anchor(&self, view: &View) -> Result<String> {
        Ok(self.place(view)?.id)
    }

    pub fn files(&self, view: &View) -> Vec<FileId> {
        match self {
            Node::Folder(path) => view.catalog.under(path).iter().map(|file| file.id).collect(),
            Node::File(file) | Node::Symbol(StoredSymbol { file, .. }) => vec![*file],
        }
    }

    /// The node and everything in it, in path and line order.
    pub fn contents(&self, view: &View) -> Result<Vec<NodeId>> {
        let mut ids = Vec::new();
        for file in self.files(view) {
            let symbols = view.symbols(file)?;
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

    pub fn role(&self, view: &View) -> Result<Role> {
        match self {
            Node::Folder(_) => Ok(Role::Source),
            Node::File(file) => Ok(view.file(*file)?.role),
            Node::Symbol(symbol) => view.role_of(symbol),
        }
    }

    pub(crate) fn place(&self, view: &View) -> Result<Place> {
        let whole = |id: String, path: &str, kind: &str, end_line: u32| Place {
            id,
            path: path.to_owned(),
            name: path.rsplit('/').next().unwrap_or(path).to_owned(),
            kind: kind.to_owned(),
            start_line: 1,
            end_line,
            not_utf8: view.catalog.at(path).is_some_and(|file| file.masking.is_lossy),
        };
        Ok(match self {
            Node::Folder(path) if path.is_empty() => whole("./".to_owned(), ".", "module", 1),
            Node::Folder(path) => whole(format!("{path}/"), path, "module", 1),
            Node::File(file) => {
                let file = view.file(*file)?;
                whole(file.path.clone(), &file.path, "file", file.lines.max(1))
            }
            Node::Symbol(symbol) => Place {
                id: anchor::of_symbol(view, symbol)?,
                path: view.file(symbol.file)?.path.clone(),
                name: symbol.qualified_name.clone(),
                kind: symbol.kind.to_string(),
                start_line: symbol.span.start,
                end_line: symbol.span.end,
                not_utf8: view.file(symbol.file)?.masking.is_lossy,
            },
        })
    }
}
