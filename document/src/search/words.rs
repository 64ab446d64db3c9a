//! Words as search compares them: without case, accents or a plural's s.
//!
//! In scripts that put no spaces between words, each character makes a word with the next one.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

const LONGEST_WORD: usize = 64;

/// A word, and where it stands in its text.
pub struct Word {
    pub folded: String,
    pub range: Range<usize>,
    /// Whether it is the last character of an unspaced run, which has nothing to pair with.
    pub is_half: bool,
}

/// Thai, Lao, Myanmar, Khmer, Hangul, kana and ideographs.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0xe00..=0xeff | 0x1000..=0x109f | 0x1100..=0x11ff | 0x1780..=0x17ff | 0x3005..=0x3007
        | 0x3040..=0x31ff | 0x3400..=0x9fff | 0xac00..=0xd7ff | 0xf900..=0xfaff | 0xff66..=0xffdc | 0x20000..=0x3ffff)
}

pub fn words(text: &str) -> Vec<Word> {
    // The start and end of each run, and whether it is unspaced.
    let mut runs: Vec<(Range<usize>, bool)> = Vec::new();
    for (at, c) in text.char_indices() {
        let is_mark = !c.is_ascii() && is_combining_mark(c);
        match runs.last_mut().filter(|(run, _)| run.end == at) {
            Some((run, kind)) if is_mark || (c.is_alphanumeric() && *kind == is_unspaced(c)) => {
                run.end += c.len_utf8()
            }
            _ if c.is_alphanumeric() => runs.push((at..at + c.len_utf8(), is_unspaced(c))),
            _ => {}
        }
    }

    let mut words = Vec::with_capacity(runs.len());
    for (range, is_unspaced) in runs {
        let run = &text[range.clone()];
        if !is_unspaced {
            words.push(Word { folded: singular(fold(run)), range, is_half: false });
            continue;
        }
        let mut characters = run.grapheme_indices(true).peekable();
        while let Some((at, character)) = characters.next() {
            let (next, start) = (characters.peek().map_or("", |(_, next)| next), range.start + at);
            let folded = fold(&run[at..at + character.len() + next.len()]);
            words.push(Word {
                folded,
                range: start..start + character.len(),
                is_half: next.is_empty(),
            });
        }
    }
    words.retain(|word| !word.folded.is_empty());
    words
}

fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word[..word.len().min(LONGEST_WORD)].to_ascii_lowercase();
    }
    // Other scripts' marks make other letters, and stay.
    let is_accent = |c: &char| matches!(u32::from(*c), 0x300..=0x36f | 0x591..=0x5c7 | 0x64b..=0x652 | 0xfe00..=0xfe0f);
    let letters = word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfc();
    let mut folded = String::new();
    for c in letters.filter(|c| c.is_alphanumeric() || is_combining_mark(*c)).take(LONGEST_WORD) {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            c => folded.push(c),
        }
    }
    folded
}

/// What is left is the start of the word, so a search for a prefix still finds it.
fn singular(mut word: String) -> String {
    if word.len() > 3
        && word.ends_with('s')
        && !["ss", "us", "is"].iter().any(|end| word.ends_with(end))
    {
        word.pop();
    }
    word
}
