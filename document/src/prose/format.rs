//! The two forms in which agents read and write prose.

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Block, Node, ProseError, block_ids, html, markdown, merge};
use crate::Fixes;

/// The most that one write may send.
pub const MAX_CONTENT_BYTES: usize = 1 << 20;

/// How prose is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Format {
    /// CommonMark with GitHub's extensions, formulas and callouts.
    #[serde(alias = "md")]
    Markdown,
    /// HTML, which can say everything that the schema can.
    Html,
}

/// What a caller sent, as blocks that obey the schema.
#[derive(Clone, Debug)]
pub struct Content {
    /// The top-level blocks.
    pub blocks: Vec<Block>,
    /// What could not be kept as it was.
    pub fixes: Fixes,
    /// What it was written in.
    pub format: Format,
    /// Whether its addresses may hold `{{name}}`.
    pub(crate) has_tokens: bool,
}

impl Content {
    /// Parses `text`. With no format it is Markdown, unless it is a page of HTML sent back.
    pub fn parse(text: &str, format: Option<Format>) -> Result<Self, ProseError> {
        if text.len() > MAX_CONTENT_BYTES {
            return Err(ProseError::TooLarge(text.len()));
        }
        Ok(Self::parse_any_size(text, format))
    }

    /// The same with no limit, for text whose size is limited elsewhere.
    pub fn parse_any_size(text: &str, format: Option<Format>) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let guess = || if html::is_whole_page(text) { Format::Html } else { Format::Markdown };
        let format = format.unwrap_or_else(guess);
        let (blocks, fixes) = format.read(text);
        Self {
            blocks,
            fixes,
            format,
            has_tokens: format == Format::Markdown && text.contains("{{"),
        }
    }

    /// This content as a new version of `old`, with all that its format could not say put back.
    ///
    /// The writer's changes are the difference from `old` *as that format shows it*. Colours, cell
    /// widths and a typist's double spaces are not in that difference, and so they survive.
    pub(super) fn lift_onto(&self, old: &[Block]) -> Vec<Block> {
        let restated = HashSet::from_iter(self.blocks.iter().map(|block| block.shape()));
        let as_shown = |block: &Block| match restated.contains(&block.shape()) {
            true => vec![block.clone()],
            false => self.format.read(&self.format.write(std::slice::from_ref(block))).0,
        };
        merge::overlay(&Vec::from_iter(old.iter().flat_map(as_shown)), &self.blocks, old)
    }

    /// Parses one line of Markdown as the blocks of a table's cell, where `1.` or `#` is only text.
    pub fn cell(text: &str) -> Result<Self, ProseError> {
        let line =
            Vec::from_iter(text.lines()).join("<br>").replace("\\|", "|").replace('|', "\\|");
        let table = Self::parse(&format!("| {line} |\n|-|"), Some(Format::Markdown))?;
        let cell = (0..3).try_fold(&table.blocks[..], |blocks, _| Some(blocks.first()?.children()));
        let blocks = cell
            .filter(|it| !it.is_empty())
            .map_or_else(|| vec![Node::empty_paragraph()], <[_]>::to_vec);
        Ok(Self { blocks, ..table })
    }

    /// This content in place of a few blocks. Unless it brings ids, it takes over theirs.
    pub(super) fn in_place_of(&self, old: &[Block]) -> Vec<Block> {
        let new = block_ids::inherit(old, &self.lift_onto(old));
        let brings_ids = self.blocks.iter().any(|block| block.first_id().is_some());
        match old[0].id().filter(|_| !brings_ids && (old.len() == 1 || new.len() == 1)) {
            Some(id) => block_ids::give_to_first(id, &new),
            None => new,
        }
    }
}

impl Format {
    /// Spells out `blocks`.
    pub fn write(self, blocks: &[Block]) -> String {
        match self {
            Self::Markdown => markdown::write(blocks),
            Self::Html => html::write(blocks),
        }
    }

    fn read(self, text: &str) -> (Vec<Block>, Fixes) {
        match self {
            Self::Markdown => markdown::read(text),
            Self::Html => html::read(text),
        }
    }
}
