//! What search reads of a document, and how a query is found in that.

mod words;

use std::cmp::Reverse;
use std::ops::Range;

use remora_protocol::Refusal;
use serde::{Deserialize, Serialize};

use crate::Edit;
use crate::pages::Surface;
use words::{Word, words};

/// A longer document is searched in parts, since PostgreSQL limits what one row of its index holds.
const PART_BYTES: usize = 128 << 10;
const LONGEST_PASSAGE: usize = 16 << 10;
const LONGEST_QUERY: usize = 500;
/// In bytes, how much a snippet shows before the first match, and in all.
const LEAD: usize = 60;
const SNIPPET: usize = 220;

/// One block's or shape's text: its page, its id, whether it is a shape, and the text.
#[derive(Serialize, Deserialize)]
pub struct Passage(pub String, pub Option<String>, pub bool, pub String);

/// The words of a text as an index takes them, with spaces between.
pub fn indexed(text: &str) -> String {
    words(text).into_iter().fold(String::new(), |all, word| all + &word.folded + " ")
}

impl Edit<'_, '_> {
    /// Every passage, in one part or more.
    pub fn passages(&mut self) -> Vec<Vec<Passage>> {
        let (mut parts, mut part, mut size) = (Vec::new(), Vec::new(), 0);
        let mut add = |page: &str, id: Option<&str>, is_shape, mut rest: &str| {
            while !rest.is_empty() {
                let most = rest.floor_char_boundary(LONGEST_PASSAGE);
                let space = (most < rest.len()).then(|| rest[..most].rfind(' ')).flatten();
                let text;
                (text, rest) = rest.split_at(space.map_or(most, |at| at + 1));
                if size + text.len() > PART_BYTES {
                    parts.push(std::mem::take(&mut part));
                    size = 0;
                }
                size += text.len();
                part.push(Passage(page.into(), id.map(Into::into), is_shape, text.into()));
            }
        };
        for entry in Surface::Prose.pages(self.txn) {
            let page = self.prose(&entry.id);
            for block in self.labelled(&page).iter() {
                block.visit(&mut |node| match node.attrs().text("alt") {
                    _ if crate::queries::is_query(node) => {}
                    _ if node.is_textblock() => {
                        add(&entry.id, node.id(), false, &node.preview(usize::MAX))
                    }
                    alt => add(&entry.id, None, false, alt.unwrap_or_default()),
                });
            }
        }
        for entry in Surface::Canvas.pages(self.txn) {
            _ = self.on_canvas(&entry.id, 0, |sheet| {
                sheet
                    .shapes()
                    .iter()
                    .filter(|(_, it)| it.is_visible)
                    .for_each(|(id, shape)| add(&entry.id, Some(id), true, &shape.text));
                Ok(())
            });
        }
        parts.push(part);
        parts
    }
}

/// Phrases that must all occur. Each is a run of words, and whether each may be the start of a longer one.
pub struct Query(Vec<Vec<(Word, bool)>>);

/// A passage that has some of a query.
pub struct Hit<'a> {
    /// Where.
    pub passage: &'a Passage,
    /// The text around the first match.
    pub snippet: String,
    /// What matched, as it is written there.
    pub matched: Vec<&'a str>,
}

impl Query {
    /// Words are separate unless they are in quotes, and `*` ends a prefix.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        if text.chars().count() > LONGEST_QUERY {
            return Err(Refusal::invalid(format!(
                "query: it may have {LONGEST_QUERY} characters at most."
            )));
        }
        let pieces = text.split(['"', '“', '”']).enumerate();
        let pieces = pieces
            .flat_map(|(at, piece)| piece.split(move |c: char| at % 2 == 0 && c.is_whitespace()));
        let phrase = |piece: &str| {
            let is_open = |word: &Word| word.is_half || piece[word.range.end..].starts_with('*');
            Vec::from_iter(
                words(piece)
                    .into_iter()
                    .map(|word| (is_open(&word), word))
                    .map(|(open, word)| (word, open)),
            )
        };
        Ok(Self(pieces.map(phrase).filter(|phrase| !phrase.is_empty()).collect()))
    }

    /// What to ask an index for: each word, and whether it is a prefix.
    pub fn terms(&self) -> Vec<(String, bool)> {
        let terms = self.0.iter().flat_map(|phrase| {
            // A half is the end of the pair before it.
            let is_repeat = |at: usize| {
                let word = &phrase[at].0;
                word.is_half
                    && at > 0
                    && !phrase[at - 1].0.is_half
                    && phrase[at - 1].0.folded.ends_with(&word.folded)
            };
            (0..phrase.len())
                .filter(move |at| !is_repeat(*at))
                .map(|at| (phrase[at].0.folded.clone(), phrase[at].1))
        });
        terms.collect()
    }

    /// The best passages, unless some phrase is neither in them nor in the title.
    pub fn hits<'a>(
        &self,
        title: &str,
        passages: &'a [Passage],
        most: usize,
    ) -> Option<Vec<Hit<'a>>> {
        let mut is_found = Vec::from_iter(self.find(title).iter().map(Option::is_some));
        let (mut hits, mut complete) = (Vec::new(), 0);
        for passage in passages {
            let found = self.find(&passage.3);
            is_found.iter_mut().zip(&found).for_each(|(was, is)| *was |= is.is_some());
            let ranges = Vec::from_iter(found.into_iter().flatten());
            complete += usize::from(ranges.len() == self.0.len());
            hits.extend((!ranges.is_empty()).then_some((passage, ranges)));
            if complete >= most {
                break;
            }
        }
        hits.sort_by_key(|(_, ranges)| Reverse(ranges.len()));
        let hit = |(passage, ranges): (&'a Passage, Vec<Range<usize>>)| Hit {
            passage,
            snippet: snippet(&passage.3, ranges.iter().map(|it| it.start).min().unwrap_or(0)),
            matched: ranges.into_iter().map(|range| &passage.3[range]).collect(),
        };
        is_found.iter().all(|it| *it).then(|| hits.into_iter().take(most).map(hit).collect())
    }

    /// Where each phrase first occurs.
    fn find(&self, text: &str) -> Vec<Option<Range<usize>>> {
        let words = words(text);
        let is_it = |(word, (wanted, is_open)): (&Word, &(Word, bool))| {
            if *is_open {
                word.folded.starts_with(&wanted.folded)
            } else {
                word.folded == wanted.folded
            }
        };
        let first = |phrase: &Vec<(Word, bool)>| {
            let run = words.windows(phrase.len()).find(|run| run.iter().zip(phrase).all(is_it))?;
            Some(run.first()?.range.start..run.last()?.range.end)
        };
        self.0.iter().map(first).collect()
    }
}

fn snippet(text: &str, at: usize) -> String {
    let start = text.floor_char_boundary(at.saturating_sub(LEAD));
    let start =
        text[start..at].find(' ').filter(|_| start > 0).map_or(start, |space| start + space + 1);
    let end = text.floor_char_boundary(start + SNIPPET);
    let end = text[at..end].rfind(' ').filter(|_| end < text.len()).map_or(end, |space| at + space);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
}
