//! Makes nodes that obey the schema out of content that may not, and keeps all the words.

use super::{Attrs, Block, Inline, Kind, Node, table};

/// A node of `kind` around `children`. Gives no node if it would be empty and may not be, and more
/// than one if some content has to stand beside it.
pub fn container(kind: Kind, attrs: Attrs, children: Vec<Block>) -> Vec<Block> {
    use Kind::*;
    let node = |children| Node::container(kind, attrs.clone(), children);
    match kind {
        Blockquote | Callout | TableCell | TableHeader | ListItem | TaskItem => {
            let mut blocks = blocks(children);
            let first = blocks.first().map(|block| block.kind());
            if first.is_none() || (kind.family() == ListItem && first != Some(Paragraph)) {
                blocks.insert(0, Node::empty_paragraph());
            }
            vec![node(blocks)]
        }
        BulletList | OrderedList | TaskList if children.is_empty() => Vec::new(),
        BulletList | OrderedList | TaskList => vec![node(items(kind.item(), children))],
        Table => {
            let (rows, beside) = split(children, |child| child.kind() == TableRow);
            let table = table::rebuild(&rows).map_or_else(|| blocks(rows), |rows| vec![node(rows)]);
            [blocks(beside), table].concat()
        }
        TableRow => {
            let cell = |child: Block| match child.kind().family() {
                TableCell => vec![child],
                _ => container(TableCell, Attrs::default(), vec![child]),
            };
            vec![node(children.into_iter().flat_map(cell).collect())]
        }
        Gallery => match split(children, |child| child.kind() == Image) {
            (images, beside) if images.is_empty() => blocks(beside),
            (images, beside) => [vec![node(images)], blocks(beside)].concat(),
        },
        Figure => {
            let mut beside = children;
            let Some(image) = take_first(&mut beside, Image) else { return blocks(beside) };
            let caption = take_first(&mut beside, Figcaption)
                .unwrap_or_else(|| Node::leaf(Figcaption, Attrs::default()));
            [vec![node(vec![image, caption])], blocks(beside)].concat()
        }
        _ => vec![node(children)],
    }
}

/// A node of `kind` around `inlines`. A code block keeps their characters alone.
pub fn textblock(kind: Kind, attrs: Attrs, inlines: Vec<Inline>) -> Block {
    if kind != Kind::CodeBlock {
        return Node::textblock(kind, attrs, inlines);
    }
    let mut plain = Vec::new();
    for inline in &inlines {
        let text = match inline {
            Inline::Text(text, _) => text,
            Inline::Atom(atom) => atom.caption(),
        };
        Inline::push_text(&mut plain, text, Attrs::EMPTY);
    }
    Node::textblock(kind, attrs, plain)
}

/// `nodes` as blocks that can stand on a page: stray items get a list, other strays are unwrapped.
pub fn blocks(nodes: Vec<Block>) -> Vec<Block> {
    if nodes.iter().all(|node| node.kind().is_block()) {
        return nodes;
    }
    let fit = |run: &[Block]| match run[0].kind() {
        kind if kind.is_block() => run.to_vec(),
        Kind::ListItem => container(Kind::BulletList, Attrs::default(), run.to_vec()),
        Kind::TaskItem => container(Kind::TaskList, Attrs::default(), run.to_vec()),
        kind if kind.is_inline() => {
            vec![paragraph(run.iter().cloned().map(Inline::Atom).collect())]
        }
        Kind::Figcaption => run.iter().map(|node| paragraph(node.inlines().to_vec())).collect(),
        _ => blocks(run.iter().flat_map(|node| node.children()).cloned().collect()),
    };
    nodes.chunk_by(|a, b| a.kind() == b.kind()).flat_map(fit).collect()
}

fn paragraph(inlines: Vec<Inline>) -> Block {
    Node::textblock(Kind::Paragraph, Attrs::default(), inlines)
}

/// A list directly inside a list belongs to the item before it. Other strays get an item each.
fn items(kind: Kind, children: Vec<Block>) -> Vec<Block> {
    let is_list = |node: &Block| node.kind().family() == Kind::BulletList;
    let item = |run: &[Block]| match run {
        [item] if item.kind() == kind => vec![item.clone()],
        [item, lists @ ..] if item.kind().family() == Kind::ListItem => {
            let attrs = if item.kind() == kind { item.attrs() } else { Attrs::EMPTY };
            container(kind, attrs.clone(), [item.children(), lists].concat())
        }
        _ => container(kind, Attrs::default(), run.to_vec()),
    };
    children.chunk_by(|_, next| is_list(next)).flat_map(item).collect()
}

fn split(nodes: Vec<Block>, belongs: impl Fn(&Block) -> bool) -> (Vec<Block>, Vec<Block>) {
    nodes.into_iter().partition(belongs)
}

fn take_first(nodes: &mut Vec<Block>, kind: Kind) -> Option<Block> {
    nodes.iter().position(|node| node.kind() == kind).map(|at| nodes.remove(at))
}
