//! Changing a Markdown file as its writers would: only where its content changes. Their wrapping, bullets,
//! comments and line ends stay.
//!
//! Each change is made in the finest way for which the file then reads as it should.

mod graft;

use std::ops::Range;

use comrak::Arena;
use similar::DiffTag;

use super::{read, write};
use crate::prose::Block;
use crate::prose::align::diff;
use graft::{graft, spliced};

/// How much is parsed in all to try out single changes, in bytes.
const BUDGET: usize = 32 << 20;

/// Where each top-level block is, from the start of its first line to the end of its last.
pub fn spans(source: &str) -> Vec<Range<usize>> {
    let ends = source
        .match_indices(['\n', '\r'])
        .map(|(at, _)| at + 1)
        .filter(|at| !source[at - 1..].starts_with("\r\n"));
    let starts = Vec::from_iter([0].into_iter().chain(ends));
    let (arena, start) =
        (Arena::new(), |line: usize| starts.get(line).copied().unwrap_or(source.len()));
    let blocks = comrak::parse_document(&arena, source, &read::options())
        .children()
        .map(|node| node.data().sourcepos);
    let mut done = 0;
    let span = |at: comrak::nodes::Sourcepos| {
        let from = start(at.start.line.saturating_sub(1)).max(done);
        done = from
            + source[from..start(at.end.line).max(from)]
                .trim_end_matches(['\n', '\r', ' ', '\t'])
                .len();
        from..done
    };
    blocks.map(span).filter(|span| !span.is_empty()).collect()
}

/// Some of a file's text, and which of its blocks that makes.
struct Piece {
    bytes: Range<usize>,
    blocks: Range<usize>,
}

/// Each block as our own writer spells it.
fn spelled(blocks: &[Block]) -> Vec<String> {
    blocks
        .iter()
        .map(|block| write(std::slice::from_ref(block)))
        .filter(|text| !text.is_empty())
        .collect()
}

/// A block can read otherwise alone than in its file, as with a link that is defined elsewhere, or a tag that
/// is closed later. Where it cannot be told which is which, they make one piece.
fn pieces(source: &str, blocks: &[String]) -> Vec<Piece> {
    let spans = spans(source);
    let alone = spans.iter().enumerate().flat_map(|(at, span)| {
        spelled(&read(&source[span.clone()]).0).into_iter().map(move |it| (at, it))
    });
    let (origins, alone): (Vec<usize>, Vec<String>) = alone.unzip();
    let mut pieces: Vec<Piece> = Vec::new();
    let mut add = |bytes: Range<usize>, blocks: Range<usize>| match pieces.last_mut() {
        Some(last) if bytes.start < last.bytes.end || bytes.is_empty() => {
            (last.bytes.end, last.blocks.end) = (last.bytes.end.max(bytes.end), blocks.end)
        }
        _ => pieces.push(Piece { bytes, blocks }),
    };
    for op in diff(&alone, blocks) {
        let (from, to) = (&origins[op.old_range()], op.new_range());
        match from {
            _ if from.len() == to.len() => {
                from.iter().zip(to).for_each(|(span, at)| add(spans[*span].clone(), at..at + 1))
            }
            [] => add(0..0, to),
            [first, ..] => add(spans[*first].start..spans[from[from.len() - 1]].end, to),
        }
    }
    pieces
}

/// Some bytes of the file, which read as `old` blocks and are to read as `new` ones.
struct Change {
    bytes: Range<usize>,
    old: Range<usize>,
    new: Range<usize>,
}

fn changes(pieces: &[Piece], old: &[String], new: &[String]) -> Vec<Change> {
    let runs = diff(old, new).into_iter().filter(|op| op.tag() != DiffTag::Equal).flat_map(|op| {
        let (old, new) = (op.old_range(), op.new_range());
        let pairs = old.clone().zip(new.clone()).map(|(a, b)| (a..a + 1, b..b + 1));
        if old.len() == new.len() { pairs.collect() } else { vec![(old, new)] }
    });
    let mut changes: Vec<Change> = Vec::new();
    for (old, new) in runs {
        let first = pieces.partition_point(|it| it.blocks.end <= old.start);
        let touched =
            &pieces[first..pieces.partition_point(|it| it.blocks.start < old.end).max(first)];
        let change = match (touched.first(), touched.last()) {
            (Some(first), Some(last)) => Change {
                bytes: first.bytes.start..last.bytes.end,
                old: first.blocks.start..last.blocks.end,
                new: new.start.saturating_sub(old.start - first.blocks.start)
                    ..new.end + (last.blocks.end - old.end),
            },
            _ => {
                let at = first.checked_sub(1).map_or(0, |before| pieces[before].bytes.end);
                Change { bytes: at..at, old, new }
            }
        };
        match changes.last_mut() {
            Some(last) if change.old.start < last.old.end => {
                (last.bytes.end, last.old.end, last.new.end) =
                    (change.bytes.end, change.old.end, change.new.end)
            }
            _ => changes.push(change),
        }
    }
    changes
}

struct Patcher<'a> {
    source: &'a str,
    line_end: &'a str,
    old: Vec<String>,
    new: Vec<Block>,
}

impl Patcher<'_> {
    /// The ways to make a change, from the finest to the plainest, each as bytes and what replaces them.
    fn ways(&self, Change { bytes, old, new }: &Change) -> Vec<(Range<usize>, String)> {
        let (text, after) =
            (write(self.new.get(new.clone()).unwrap_or_default()), &self.source[bytes.end..]);
        let [plain, gap] = [&text, "\n\n"].map(|it| it.replace('\n', self.line_end));
        if new.is_empty() {
            let [before, after] = [
                bytes.start - self.source[..bytes.start].trim_end().len(),
                after.len() - after.trim_start_matches(['\r', '\n']).len(),
            ];
            let removed = if bytes.start > before {
                bytes.start - before..bytes.end
            } else {
                bytes.start..bytes.end + after
            };
            return vec![(removed, String::new()), (bytes.clone(), String::new())];
        }
        let set_apart = (bytes.clone(), format!("{gap}{plain}{gap}"));
        if bytes.is_empty() {
            let end = if after.is_empty() { self.line_end } else { &gap };
            return vec![
                (bytes.clone(), if bytes.start == 0 { plain + end } else { gap + &plain }),
                set_apart,
            ];
        }
        let grafts = graft(
            &self.source[bytes.clone()],
            &self.old[old.clone()].join("\n\n"),
            &text,
            self.line_end,
        );
        grafts.into_iter().chain([plain]).map(|it| (bytes.clone(), it)).chain([set_apart]).collect()
    }
}

/// `source`, changed so that it reads as `wanted`, unless only a new file would. Blocks are compared as
/// `normal` makes them, one for one.
pub fn patch(
    source: &str,
    wanted: &[Block],
    line_end: &str,
    normal: impl Fn(&[Block]) -> Vec<Block>,
) -> Option<String> {
    let reading = |text: &str| spelled(&normal(&read(text).0));
    let blocks = read(source).0;
    let old = spelled(&normal(&blocks));
    let known = foldhash::HashSet::from_iter(&old);
    let as_read = |block: Block| match write(std::slice::from_ref(&block)) {
        text if known.contains(&text) => vec![block],
        text => normal(&read(&text).0),
    };
    let mut new = Vec::from_iter(normal(wanted).into_iter().flat_map(as_read));
    new.retain(|block| !write(std::slice::from_ref(block)).is_empty());
    let texts = spelled(&new);
    if texts == old {
        return Some(source.into());
    }

    let changes = changes(&pieces(source, &spelled(&blocks)), &old, &texts);
    let patcher = Patcher { source, line_end, old, new };
    let ways = Vec::from_iter(changes.iter().map(|change| patcher.ways(change)));
    let checked = |text: String| Some(text).filter(|text| reading(text) == texts);
    checked(spliced(source, ways.iter().map(|ways| &ways[0]))).or_else(|| {
        let mut tries = BUDGET / source.len().max(1);
        let chosen = changes.iter().zip(&ways).map(|(Change { old, new, .. }, ways)| {
            let expected = || {
                patcher.old[..old.start]
                    .iter()
                    .chain(texts.get(new.clone()).unwrap_or_default())
                    .chain(&patcher.old[old.end..])
            };
            let works = |way: &&_| {
                tries.checked_sub(1).is_some_and(|left| {
                    (tries = left, reading(&spliced(source, [*way])).iter().eq(expected())).1
                })
            };
            ways.iter().find(works).unwrap_or(&ways[ways.len() - 2])
        });
        checked(spliced(source, Vec::from_iter(chosen)))
    })
}
