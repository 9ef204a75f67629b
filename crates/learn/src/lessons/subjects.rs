//! Decides which code a new lesson is about.

use graphflow_graph::Role;
use graphflow_navigate::{Node, meanings};
use graphflow_search::Question;
use graphflow_snapshot::{Result, Snapshot};

/// With more symbols than this, a lesson is about their files.
const MAX_SYMBOLS: usize = 12;

/// The code that `text` spells out. A name that fits several things means the one in `in_hand`, or
/// the one that is source, or nothing.
pub fn named_in(snapshot: &Snapshot, text: &str, in_hand: &[String]) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    for name in Question::parse(text)?.code_names() {
        let mut all = meanings(snapshot, &name)?;
        all.retain(|node| !matches!(node, Node::Folder(_)));
        let is_in_hand = |node: &Node| {
            snapshot.file(node.files(snapshot)[0]).is_ok_and(|file| in_hand.contains(&file.path))
        };
        let is_source = |node: &Node| node.role(snapshot).is_ok_and(|role| role == Role::Source);
        for is_preferred in [&is_in_hand as &dyn Fn(&Node) -> bool, &is_source] {
            if all.iter().any(is_preferred) {
                all.retain(is_preferred);
            }
        }
        nodes.extend(all.pop().filter(|_| all.is_empty()));
    }
    // A file is often named only to say where a symbol is.
    let homes: Vec<_> = nodes.iter().filter_map(|node| Some(node.symbol()?.file)).collect();
    nodes.retain(|node| !matches!(node, Node::File(file) if homes.contains(file)));
    Ok(nodes)
}

/// Of the code that a step worked on, what its lessons are about.
pub fn of_work(snapshot: &Snapshot, mut nodes: Vec<Node>) -> Vec<Node> {
    // One file of tests serves much code that has nothing to do with the lesson.
    let is_test = |node: &Node| node.role(snapshot).is_ok_and(|role| role == Role::Test);
    if !nodes.iter().all(is_test) {
        nodes.retain(|node| !is_test(node));
    }
    // Beside changed symbols, a change outside any is an import or an export.
    if nodes.iter().any(|node| node.symbol().is_some()) {
        nodes.retain(|node| !matches!(node, Node::File(file) if snapshot.symbols(*file).is_ok_and(|all| all.iter().any(|symbol| symbol.kind.is_callable()))));
    }
    if nodes.len() > MAX_SYMBOLS {
        let mut files: Vec<_> = nodes.iter().flat_map(|node| node.files(snapshot)).collect();
        files.dedup();
        nodes = files.into_iter().map(Node::File).collect();
    }
    nodes
}
