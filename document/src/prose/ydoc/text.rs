//! Turns a textblock's content into new content, character by character.
//!
//! In the Y.Doc that content is a row of Y.XmlText and atom elements. Each character stays in the
//! Y.XmlText that it is in, unless a new atom cuts that text in two.

use std::ops::Range;

use yrs::branch::BranchPtr;
use yrs::types::{Attrs as Formats, Delta};
use yrs::{Any, Text, TransactionMut, XmlOut};

use super::read::{self, Child};
use super::write::{Fresh, Splice};
use crate::json;
use crate::prose::words::{Unit, hunks, units};
use crate::prose::{Attrs, Inline};

/// One child of the textblock, and the old units in it.
struct Segment {
    index: u32,
    xml: XmlOut,
    units: Range<usize>,
}

/// Where a new unit goes.
#[derive(Clone, Copy, Default)]
struct Placement {
    /// The old unit that it is, if it is one.
    source: Option<usize>,
    /// The segment that will hold it, if an existing one will.
    segment: Option<usize>,
}

pub fn update(txn: &mut TransactionMut<'_>, parent: BranchPtr, new: &[Inline]) {
    let mut splice = Splice::default();
    let (segments, old) = read_segments(txn, parent, &mut splice);
    let (old, new) = (units(&old), units(new));
    let placements = place(&segments, &old, &new);

    let mut is_used = vec![false; segments.len()];
    let placed = Vec::from_iter(new.into_iter().zip(placements));
    let is_text = |unit: Unit<'_>| unit.marks().is_some();
    for piece in placed.chunk_by(|a, b| is_text(a.0) && is_text(b.0) && a.1.segment == b.1.segment)
    {
        match piece[0] {
            (_, Placement { segment: Some(at), .. }) => {
                let segment = &segments[at];
                if let XmlOut::Text(text) = &segment.xml {
                    text.apply_delta(txn, delta(&old, segment.units.clone(), piece));
                }
                splice.keep(segment.index);
                is_used[at] = true;
            }
            (Unit::Atom(atom), _) => splice.insert(Fresh::Node(atom)),
            _ => splice.insert(Fresh::Text(delta(&old, 0..0, piece))),
        }
    }
    for (segment, _) in segments.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        match &segment.xml {
            // Keys that are on their way to an emptied paragraph still have somewhere to land.
            XmlOut::Text(text) if placed.is_empty() => {
                text.apply_delta(txn, delta(&old, segment.units.clone(), &[]));
            }
            xml => splice.remove(&xml.id()),
        }
    }
    splice.apply(txn, parent);
}

/// A text whose offsets cannot be told is removed through `splice`, and so is written anew.
fn read_segments(
    txn: &TransactionMut<'_>,
    parent: BranchPtr,
    splice: &mut Splice<'_>,
) -> (Vec<Segment>, Vec<Inline>) {
    let (mut segments, mut inlines, mut end) = (Vec::new(), Vec::new(), 0);
    for (index, xml) in read::xml_children(txn, parent) {
        let mut own = Vec::new();
        match &xml {
            XmlOut::Text(text) => {
                read::append_text(txn, text, &mut own);
                // An embed that is a string reads like text, but takes one place.
                if own.iter().map(utf16_length).sum::<usize>() != text.len(txn) as usize {
                    splice.remove(&xml.id());
                    continue;
                }
            }
            atom => own.push(Inline::Atom(read::block(txn, &Child { id: atom.id(), index }))),
        }
        let start = end;
        end += units(&own).len();
        inlines.append(&mut own);
        segments.push(Segment { index, xml, units: start..end });
    }
    (segments, inlines)
}

fn utf16_length(inline: &Inline) -> usize {
    if let Inline::Text(text, _) = inline { text.encode_utf16().count() } else { 1 }
}

fn place(segments: &[Segment], old: &[Unit<'_>], new: &[Unit<'_>]) -> Vec<Placement> {
    let mut placements = vec![Placement::default(); new.len()];
    let mut keep = |old: Range<usize>, new_start: usize| {
        for (placement, source) in placements[new_start..].iter_mut().zip(old) {
            let segment = segments.partition_point(|segment| segment.units.end <= source);
            *placement = Placement { source: Some(source), segment: Some(segment) };
        }
    };
    let (mut old_at, mut new_at) = (0, 0);
    for hunk in hunks(old, new).into_iter().map(|hunk| hunk.narrowed(old, new)) {
        keep(old_at..hunk.old.start, new_at);
        (old_at, new_at) = (hunk.old.end, hunk.new.end);
    }
    keep(old_at..old.len(), new_at);

    // A run of text between atoms can use only the segments that no earlier run has used.
    let (mut start, mut first_free) = (0, 0);
    for run in new.chunk_by(|a, b| a.marks().is_some() && b.marks().is_some()) {
        let (run_places, later) = placements[start..].split_at_mut(run.len());
        start += run.len();
        for placement in run_places.iter_mut().filter(|it| it.segment < Some(first_free)) {
            *placement = Placement::default();
        }
        if run[0].marks().is_some() {
            let spare = || {
                let next_kept = later.iter().take(2).find_map(|it| it.segment);
                let is_text = |&at: &usize| matches!(segments[at].xml, XmlOut::Text(_));
                let end = next_kept.or(later.is_empty().then_some(segments.len()))?;
                (first_free..end).find(is_text)
            };
            let mut segment = run_places.iter().find_map(|it| it.segment).or_else(spare);
            for placement in run_places.iter_mut() {
                segment = placement.segment.or(segment);
                placement.segment = segment;
            }
        }
        first_free = run_places[run.len() - 1].segment.map_or(first_free, |last| last + 1);
    }
    placements
}

/// The edits that make `piece` of the old units in `range`.
fn delta(
    old: &[Unit<'_>],
    range: Range<usize>,
    piece: &[(Unit<'_>, Placement)],
) -> Vec<Delta<Any>> {
    let chars = |unit: &Unit<'_>| if let Unit::Char(c, _) = unit { Some(*c) } else { None };
    let length = |range: Range<usize>| {
        old[range].iter().filter_map(chars).map(|c| c.len_utf16() as u32).sum::<u32>()
    };
    let is_one_step = |a: &(Unit<'_>, Placement), b: &(Unit<'_>, Placement)| {
        a.0.marks() == b.0.marks()
            && match (a.1.source, b.1.source) {
                (Some(a), Some(b)) => a + 1 == b && old[a].marks() == old[b].marks(),
                (a, b) => a == b,
            }
    };
    let mut delta = Vec::new();
    let mut at = range.start;
    for step in piece.chunk_by(is_one_step) {
        let marks = step[0].0.marks().unwrap_or(Attrs::EMPTY);
        let Some(source) = step[0].1.source else {
            let text = step.iter().filter_map(|(unit, _)| chars(unit)).collect();
            delta.extend(insertion(&Inline::Text(text, marks.clone())));
            continue;
        };
        if source > at {
            delta.push(Delta::Deleted(length(at..source)));
        }
        at = source + step.len();
        let changed = old[source].marks().unwrap_or(Attrs::EMPTY).differences(marks);
        delta.push(Delta::Retain(length(source..at), formats(marks, changed)));
    }
    if range.end > at {
        delta.push(Delta::Deleted(length(at..range.end)));
    }
    delta
}

/// The edit that inserts a run of text.
pub fn insertion(inline: &Inline) -> Option<Delta<Any>> {
    let Inline::Text(text, marks) = inline else { return None };
    Some(Delta::Inserted(text.as_str().into(), formats(marks, marks.iter().map(|(name, _)| name))))
}

fn formats<'a>(marks: &Attrs, names: impl Iterator<Item = &'a str>) -> Option<Box<Formats>> {
    let formats: Formats = names.map(|name| (name.into(), json::to_any(marks.get(name)))).collect();
    (!formats.is_empty()).then(|| formats.into())
}
