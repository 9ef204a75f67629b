//! The code that a step is to change, as closely as the plan knows it.

use graphflow_graph::Span;
use graphflow_navigate::Node;
use graphflow_snapshot::Snapshot;
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::learned::Touched;

use crate::task::Kind;
use crate::{Result, Step};

impl Step {
    /// For each of its files, the symbols in it that the goal is about, or else the file.
    pub fn subjects(&self, snapshot: &Snapshot) -> Vec<Node> {
        let mut nodes = self.targets(snapshot);
        nodes.retain(|node| {
            snapshot
                .file(node.files(snapshot)[0])
                .is_ok_and(|file| self.writes.contains(&file.path))
        });
        let files = self.writes.iter().filter_map(|path| snapshot.catalog.at(path));
        let whole: Vec<_> = files
            .filter(|file| nodes.iter().all(|node| node.files(snapshot) != [file.id]))
            .collect();
        nodes.extend(whole.into_iter().map(|file| Node::File(file.id)));
        nodes
    }

    /// The anchors of the symbols that it was to remove, and that are gone.
    pub fn removed(&self, snapshot: &Snapshot) -> Vec<String> {
        let targets = self.details.targets.iter().filter(|_| self.details.kind == Kind::Remove);
        targets
            .filter(|id| id.contains('#') && anchor::resolve(snapshot, id).is_err())
            .cloned()
            .collect()
    }

    fn targets(&self, snapshot: &Snapshot) -> Vec<Node> {
        let symbol = |id: &String| match anchor::resolve(snapshot, id) {
            Ok(Anchored::Symbol(symbol)) => Some(Node::Symbol(symbol)),
            _ => None,
        };
        self.details.targets.iter().filter_map(symbol).collect()
    }

    /// Its targets and its planned lines, and the whole of each file that has neither.
    pub fn touched(&self, snapshot: &Snapshot) -> Result<Vec<Touched>> {
        let targets = self.targets(snapshot);
        let symbols = targets.iter().filter_map(Node::symbol);
        let mut touched: Vec<Touched> =
            symbols.map(|symbol| Touched { file: symbol.file, span: symbol.span }).collect();
        for file in self.writes.iter().filter_map(|path| snapshot.catalog.at(path)) {
            if let Some(sites) = self.details.sites.get(&file.path) {
                let lines = self
                    .present_lines(sites, &snapshot.lines(file.id)?)
                    .into_iter()
                    .map(|line| line as u32);
                touched.extend(
                    lines.map(|line| Touched {
                        file: file.id,
                        span: Span { start: line, end: line },
                    }),
                );
            } else if touched.iter().all(|one| one.file != file.id) {
                touched.push(Touched::whole(file.id));
            }
        }
        Ok(touched)
    }
}
