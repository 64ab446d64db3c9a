//! Text as a flat run of units, and the words in which two such runs differ.

use std::ops::Range;

use similar::DiffTag;
use unicode_segmentation::UnicodeSegmentation;
use xxhash_rust::xxh3::xxh3_64;

use super::align::diff;
use super::{Attrs, Block, Inline, Node};

/// The smallest thing that can be inserted or deleted. A character is never half a surrogate pair.
#[derive(Clone, Copy, Debug)]
pub enum Unit<'a> {
    /// A character, and its marks.
    Char(char, &'a Attrs),
    /// An inline atom.
    Atom(&'a Block),
    /// The start of a block, when several are compared as one text.
    Boundary(&'a Block),
}

impl<'a> Unit<'a> {
    pub fn marks(self) -> Option<&'a Attrs> {
        if let Self::Char(_, marks) = self { Some(marks) } else { None }
    }

    pub fn is_space(self) -> bool {
        matches!(self, Self::Char(c, _) if c.is_whitespace())
    }

    /// Appends it to a line, with other marks if any are given.
    pub fn push_to(self, line: &mut Vec<Inline>, marks: Option<&Attrs>) {
        match self {
            Self::Char(c, own) => {
                Inline::push_text(line, c.encode_utf8(&mut [0; 4]), marks.unwrap_or(own))
            }
            Self::Atom(atom) | Self::Boundary(atom) => line.push(Inline::Atom(atom.clone())),
        }
    }

    /// Equal for units that differ at most in their formatting.
    fn key(self) -> u64 {
        const NOT_A_CHAR: u64 = 1 << 63;
        match self {
            Self::Char(c, _) => c.into(),
            Self::Boundary(block) if block.is_textblock() => NOT_A_CHAR,
            Self::Atom(node) | Self::Boundary(node) => node.shape() as u64 | NOT_A_CHAR,
        }
    }
}

pub fn units(inlines: &[Inline]) -> Vec<Unit<'_>> {
    let mut units = Vec::new();
    for inline in inlines {
        match inline {
            Inline::Text(text, marks) => units.extend(text.chars().map(|c| Unit::Char(c, marks))),
            Inline::Atom(atom) => units.push(Unit::Atom(atom)),
        }
    }
    units
}

/// Whether two runs differ at most in their formatting.
pub fn read_alike(a: &[Unit<'_>], b: &[Unit<'_>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.key() == b.key())
}

/// Some old units, and the new ones that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// The same change without the characters that both sides start and end with.
    pub fn narrowed(mut self, old: &[Unit<'_>], new: &[Unit<'_>]) -> Self {
        let has_both = |hunk: &Self| !hunk.old.is_empty() && !hunk.new.is_empty();
        while has_both(&self) && old[self.old.start].key() == new[self.new.start].key() {
            self.old.start += 1;
            self.new.start += 1;
        }
        while has_both(&self) && old[self.old.end - 1].key() == new[self.new.end - 1].key() {
            self.old.end -= 1;
            self.new.end -= 1;
        }
        self
    }
}

/// The phrases that differ, in whole words. Changed words with only a space between are one phrase.
pub fn hunks(old: &[Unit<'_>], new: &[Unit<'_>]) -> Vec<Hunk> {
    let (old_words, new_words) = (Words::of(old), Words::of(new));
    let mut hunks: Vec<Hunk> = Vec::new();
    for op in diff(&old_words.list(), &new_words.list()) {
        if op.tag() == DiffTag::Equal {
            continue;
        }
        let hunk =
            Hunk { old: old_words.span(op.old_range()), new: new_words.span(op.new_range()) };
        match hunks.last_mut() {
            Some(last) if old[last.old.end..hunk.old.start].iter().all(|unit| unit.is_space()) => {
                (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end);
            }
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// Units cut at Unicode's word boundaries, which make each ideograph and each emoji a word.
struct Words {
    keys: Vec<u64>,
    /// Where each word starts, and then where the last one ends.
    bounds: Vec<usize>,
}

impl Words {
    fn of(units: &[Unit<'_>]) -> Self {
        // A line break has a word boundary on both sides.
        let as_char = |unit: &Unit<'_>| if let Unit::Char(c, _) = unit { *c } else { '\u{2028}' };
        let text: String = units.iter().map(as_char).collect();
        let mut bounds = vec![0];
        for word in text.split_word_bounds() {
            bounds.push(bounds[bounds.len() - 1] + word.chars().count());
        }
        Self { keys: units.iter().map(|unit| unit.key()).collect(), bounds }
    }

    fn list(&self) -> Vec<&[u64]> {
        self.bounds.windows(2).map(|word| &self.keys[word[0]..word[1]]).collect()
    }

    fn span(&self, words: Range<usize>) -> Range<usize> {
        self.bounds[words.start]..self.bounds[words.end]
    }
}

/// The words of a block, in no order, for telling how alike two blocks are.
#[derive(Clone)]
pub struct Vocabulary(Vec<u64>);

impl Vocabulary {
    pub fn of(block: &Node) -> Self {
        Self::of_text(&block.text())
    }

    pub fn of_text(text: &str) -> Self {
        let text = text.to_lowercase();
        let words = text
            .split_word_bounds()
            .filter(|word| word.chars().any(|c| !c.is_whitespace() && !c.is_ascii_punctuation()));
        let mut hashes = Vec::from_iter(words.map(|word| xxh3_64(word.as_bytes())));
        hashes.sort_unstable();
        Self(hashes)
    }

    /// The share of words that the two have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        (2 * self.common(other)) as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }

    /// How many words the two have in common.
    pub fn common(&self, other: &Self) -> usize {
        let (mut mine, mut theirs, mut common) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(mine), other.0.get(theirs)) {
            common += usize::from(a == b);
            mine += usize::from(a <= b);
            theirs += usize::from(b <= a);
        }
        common
    }
}

/// Whether the textblock `new` has every word of `old`.
pub fn keeps_words(old: &Node, new: &Node) -> bool {
    let changes = hunks(&units(old.inlines()), &units(new.inlines()));
    old.is_textblock() && changes.iter().all(|hunk| hunk.old.is_empty())
}
