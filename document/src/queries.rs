//! Code blocks whose language is `query`. Each stands for a list of documents, which is never stored.

use serde_json::json;

use crate::prose::{Attrs, Block, Inline, Kind, Node, locate, map};

pub(crate) fn is_query(node: &Node) -> bool {
    node.kind() == Kind::CodeBlock
        && node.attrs().text("language").is_some_and(|it| it.eq_ignore_ascii_case("query"))
}

/// The query blocks among these.
pub fn among(blocks: &[Block]) -> Vec<&Block> {
    locate::search(blocks, |tally| tally.has(&[Kind::CodeBlock]), is_query)
        .into_iter()
        .map(|it| it.1)
        .collect()
}

/// `blocks`, with what `result` makes of each query's text in its place.
pub fn replaced(blocks: &[Block], result: impl Fn(&str) -> Option<Block>) -> Vec<Block> {
    let mut replace = |leaf: &Block| {
        Vec::from_iter(if is_query(leaf) { result(&leaf.text()) } else { Some(leaf.clone()) })
    };
    map::leaves(blocks, &|tally| tally.has(&[Kind::CodeBlock]), &mut replace)
}

/// A paragraph of plain text, or of one link.
pub fn line(text: &str, href: Option<&str>) -> Block {
    let (mut inlines, marks) =
        (Vec::new(), Attrs::default().with("link", href.map(|it| json!({ "href": it }))));
    Inline::push_text(&mut inlines, text, &marks);
    Node::textblock(Kind::Paragraph, Attrs::default(), inlines)
}

/// A table of these cells, whose first row is its header.
pub fn table(rows: impl Iterator<Item = Vec<Block>>) -> Block {
    let holding = |kind, children| Node::container(kind, Attrs::default(), children);
    let row = |(at, cells): (usize, Vec<Block>)| {
        let kind = if at == 0 { Kind::TableHeader } else { Kind::TableCell };
        holding(Kind::TableRow, cells.into_iter().map(|cell| holding(kind, vec![cell])).collect())
    };
    holding(Kind::Table, rows.enumerate().map(row).collect())
}
