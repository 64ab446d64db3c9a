//! Rebuilds blocks with their leaves changed.

use super::{Block, Inline, Node, Tally};

/// `blocks`, in which `change` has replaced each childless block whose tally `matters`.
pub fn leaves(
    blocks: &[Block],
    matters: &impl Fn(Tally) -> bool,
    change: &mut impl FnMut(&Block) -> Vec<Block>,
) -> Vec<Block> {
    let mut changed = Vec::with_capacity(blocks.len());
    for block in blocks {
        match block.children() {
            _ if !matters(block.tally()) => changed.push(block.clone()),
            [] => changed.extend(change(block)),
            children => changed.push(block.with_children(leaves(children, matters, change))),
        }
    }
    changed
}

/// `block`, with what `change` makes of each piece of its text.
pub fn inlines(block: &Node, mut change: impl FnMut(&Inline) -> Inline) -> Block {
    let mut line = Vec::with_capacity(block.inlines().len());
    for inline in block.inlines() {
        match change(inline) {
            Inline::Text(text, marks) => Inline::push_text(&mut line, &text, &marks),
            atom => line.push(atom),
        }
    }
    block.with_inlines(line)
}
