//! Collects the content of one container: blocks, and the line of text that is being written.

use crate::prose::{Attrs, Block, Inline, Kind, fit};

/// A node's type and attributes, before its content is known.
#[derive(Clone)]
pub struct Header {
    pub kind: Kind,
    pub attrs: Attrs,
}

impl Header {
    pub fn new(kind: Kind) -> Self {
        Self { kind, attrs: Attrs::default() }
    }
}

pub struct Flow {
    pub container: Header,
    /// What the line will become. Loose text becomes a paragraph.
    pub textblock: Header,
    pub blocks: Vec<Block>,
    /// How many nodes will be around its blocks.
    pub depth: usize,
    line: Vec<Inline>,
}

impl Flow {
    pub fn new(container: Header, depth: usize) -> Self {
        let textblock = Header::new(Kind::Paragraph);
        Self { container, textblock, blocks: Vec::new(), depth, line: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.line.is_empty()
    }

    /// Adds text, with each run of white space as one space and none at the start of a line.
    pub fn text(&mut self, text: &str, marks: &Attrs) {
        let mut after_space = match self.line.last() {
            None => true,
            Some(Inline::Text(last, _)) => last.ends_with(' '),
            Some(Inline::Atom(atom)) => atom.kind() == Kind::HardBreak,
        };
        // Most text needs no change. Without an early exit, these checks are vectorised.
        let is_odd = |byte: &u8| byte.is_ascii_whitespace() && *byte != b' ';
        let bytes = text.as_bytes();
        let has_runs = bytes
            .iter()
            .zip(&bytes[bytes.len().min(1)..])
            .fold(false, |has, pair| has | (pair == (&b' ', &b' ')));
        if !has_runs && !bytes.iter().fold(false, |has, byte| has | is_odd(byte)) {
            let text = if after_space { text.trim_ascii_start() } else { text };
            return Inline::push_text(&mut self.line, text, marks);
        }
        let mut collapsed = String::with_capacity(text.len());
        for c in text.chars() {
            let is_space = c.is_ascii_whitespace();
            if !(is_space && after_space) {
                collapsed.push(if is_space { ' ' } else { c });
            }
            after_space = is_space;
        }
        Inline::push_text(&mut self.line, &collapsed, marks);
    }

    pub fn atom(&mut self, atom: Block) {
        if atom.kind() == Kind::HardBreak {
            self.trim_line();
        }
        self.line.push(Inline::Atom(atom));
    }

    pub fn extend(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.end_line();
        self.blocks.extend(blocks);
    }

    /// Turns the line into a block, if it has anything in it.
    pub fn end_line(&mut self) {
        self.trim_line();
        if !self.line.is_empty() {
            self.force_line();
        }
    }

    /// Turns the line into a block, even an empty one. Only the first piece of a textblock has its id.
    pub fn force_line(&mut self) {
        let Header { kind, attrs } = self.textblock.clone();
        self.blocks.push(fit::textblock(kind, attrs, std::mem::take(&mut self.line)));
        self.textblock.attrs.set("id", ());
    }

    fn trim_line(&mut self) {
        if let Some(Inline::Text(last, _)) = self.line.last_mut() {
            last.truncate(last.trim_end_matches(' ').len());
            if last.is_empty() {
                self.line.pop();
            }
        }
    }
}
