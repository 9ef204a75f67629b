use std::cell::RefCell;
use std::num::NonZeroU16;

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node, Range};

/// By the address and the length of the name.
type FieldIds = FxHashMap<(usize, usize), Option<NonZeroU16>>;

thread_local! {
    /// Those of the last grammar. Tree-sitter compares a name with each of its fields in turn.
    static FIELD_IDS: RefCell<(Option<Language>, FieldIds)> = RefCell::default();
}

fn field_id(node: Node, name: &'static str) -> Option<NonZeroU16> {
    let language = node.language();
    FIELD_IDS.with_borrow_mut(|(last, ids)| {
        if last.as_ref() != Some(&*language) {
            *last = Some(language.clone());
            ids.clear();
        }
        *ids.entry((name.as_ptr().addr(), name.len()))
            .or_insert_with(|| language.field_id_for_name(name))
    })
}

/// Short ways to reach the parts of a node.
pub(crate) trait NodeExt<'t>: Sized {
    fn field(self, name: &'static str) -> Option<Node<'t>>;
    fn fields(self, name: &'static str) -> Vec<Node<'t>>;
    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'t>>;
    /// The first child of this kind, which may be a keyword.
    fn part(self, kind: &str) -> Option<Node<'t>>;
    fn is(self, kind: &str) -> bool;

    fn first(self) -> Option<Node<'t>>;

    fn last(self) -> Option<Node<'t>> {
        self.parts().pop()
    }

    fn has(self, kind: &str) -> bool {
        self.part(kind).is_some()
    }

    fn line(self) -> u32;
    fn end_line(self) -> u32;
    /// As [`Self::end_line`], without the comments at its end.
    fn code_end_line(self) -> u32;
    /// The range between the node's opening and closing brackets.
    fn inside(self) -> Option<Range>;
    fn first_error_line(self) -> Option<u32>;
    /// The expression that is this whole tree, if it is one.
    fn sole_expression(self) -> Option<Node<'t>>;
}

impl<'t, N: Into<Option<Node<'t>>>> NodeExt<'t> for N {
    fn field(self, name: &'static str) -> Option<Node<'t>> {
        let node = self.into()?;
        node.child_by_field_id(field_id(node, name)?.get())
    }

    fn fields(self, name: &'static str) -> Vec<Node<'t>> {
        let Some(node) = self.into() else { return Vec::new() };
        let Some(id) = field_id(node, name) else { return Vec::new() };
        node.children_by_field_id(id, &mut node.walk()).filter(Node::is_named).collect()
    }

    fn parts(self) -> Vec<Node<'t>> {
        let Some(node) = self.into() else { return Vec::new() };
        // A cursor is allocated, which costs more than finding a few children anew.
        match node.named_child_count() as u32 {
            count @ ..4 => (0..count)
                .filter_map(|at| node.named_child(at))
                .filter(|child| !child.is_extra())
                .collect(),
            _ => node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect(),
        }
    }

    fn first(self) -> Option<Node<'t>> {
        let node = self.into()?;
        let first = node.named_child(0)?;
        if first.is_extra() { node.parts().first().copied() } else { Some(first) }
    }

    fn part(self, kind: &str) -> Option<Node<'t>> {
        let node = self.into()?;
        node.children(&mut node.walk()).find(|child| child.kind() == kind)
    }

    fn is(self, kind: &str) -> bool {
        self.into().is_some_and(|node| node.kind() == kind)
    }

    fn line(self) -> u32 {
        self.into().map_or(1, |node| node.start_position().row as u32 + 1)
    }

    fn end_line(self) -> u32 {
        self.into().map_or(1, |node| {
            let end = node.end_position();
            let takes_in_newline = end.column == 0 && end.row > node.start_position().row;
            end.row as u32 + u32::from(!takes_in_newline)
        })
    }

    fn code_end_line(self) -> u32 {
        let last = |node: &Node<'t>| {
            node.children(&mut node.walk())
                .filter(|child| !child.is_extra() && !child.byte_range().is_empty())
                .last()
        };
        std::iter::successors(self.into(), last).last().end_line()
    }

    fn inside(self) -> Option<Range> {
        let node = self.into()?;
        let (open, close) = (node.child(0)?, node.child(node.child_count().checked_sub(1)?)?);
        (open.end_byte() < close.start_byte()).then(|| Range {
            start_byte: open.end_byte(),
            end_byte: close.start_byte(),
            start_point: open.end_position(),
            end_point: close.start_position(),
        })
    }

    fn first_error_line(self) -> Option<u32> {
        let mut node = self.into().filter(Node::has_error)?;
        let mut cursor = node.walk();
        while let Some(child) = { node.children(&mut cursor).find(Node::has_error) } {
            node = child;
        }
        Some(node.line())
    }

    fn sole_expression(self) -> Option<Node<'t>> {
        match self.parts()[..] {
            [statement] if statement.is("expression_statement") => statement.first(),
            _ => None,
        }
    }
}
