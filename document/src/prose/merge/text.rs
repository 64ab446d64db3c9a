//! Merges text word by word, and its marks character by character.

use std::ops::Range;

use super::{Clash, Policy};
use crate::prose::words::{Hunk, Unit, hunks, read_alike, units};
use crate::prose::{Attrs, Block, Inline, Kind, Node, fit};

impl Policy {
    pub(super) fn inlines(
        self,
        base: &Node,
        write: &Node,
        live: &Node,
    ) -> Result<Vec<Inline>, Clash> {
        let [base, write, live] = [base, write, live].map(|block| units(block.inlines()));
        Ok(self.text(&base, &write, &live)?.line)
    }

    /// Merges runs of blocks as if the breaks between them were characters.
    pub(super) fn as_one_text(
        self,
        base: &[Block],
        write: &[Block],
        live: &[Block],
    ) -> Result<Vec<Block>, Clash> {
        fn flatten(blocks: &[Block]) -> Vec<Unit<'_>> {
            let of = |block| [vec![Unit::Boundary(block)], units(block.inlines())];
            blocks.iter().flat_map(of).flatten().collect()
        }
        let mut merged = self.text(&flatten(base), &flatten(write), &flatten(live))?;
        merged.end_block();
        Ok(merged.blocks)
    }

    fn text(
        self,
        base: &[Unit<'_>],
        write: &[Unit<'_>],
        live: &[Unit<'_>],
    ) -> Result<Output, Clash> {
        let (mut write, mut live) = (Cursor::new(base, write), Cursor::new(base, live));
        let mut out = Output::default();
        let mut at = 0;
        loop {
            let next =
                [live.peek(), write.peek()].into_iter().flatten().min_by_key(|r| (r.start, r.end));
            let unchanged = at..next.as_ref().map_or(base.len(), |next| next.start);
            let (by_write, by_live) = (write.take(unchanged.len()), live.take(unchanged.len()));
            for ((base, write), live) in base[unchanged].iter().zip(by_write).zip(by_live) {
                self.unit(&mut out, *base, *write, *live)?;
            }
            let Some(mut range) = next else { return Ok(out) };
            while write.absorb(&mut range) | live.absorb(&mut range) {}
            at = range.end;
            self.change(&mut out, base, range, &mut write, &mut live)?;
        }
    }

    /// Merges a unit that all three have.
    fn unit(
        self,
        out: &mut Output,
        base: Unit<'_>,
        write: Unit<'_>,
        live: Unit<'_>,
    ) -> Result<(), Clash> {
        match (base, write, live) {
            (Unit::Char(c, base), Unit::Char(_, write), Unit::Char(_, live)) if base != live => {
                out.push(Unit::Char(c, &self.attrs(base, write, live)?));
            }
            (Unit::Boundary(base), Unit::Boundary(write), Unit::Boundary(live))
                if live.is_textblock() =>
            {
                let (kind, attrs) = self.header(base, write, live)?;
                out.push(Unit::Boundary(&Node::leaf(kind, attrs)));
            }
            (Unit::Char(..), ..) => out.push(write),
            _ => out.push(live),
        }
        Ok(())
    }

    /// Merges a range of the base that at least one side changed.
    fn change(
        self,
        out: &mut Output,
        base: &[Unit<'_>],
        range: Range<usize>,
        write: &mut Cursor<'_>,
        live: &mut Cursor<'_>,
    ) -> Result<(), Clash> {
        let (by_write, by_live) = (write.take_change(range.len()), live.take_change(range.len()));
        let old = &base[range.clone()];
        let are_alike = read_alike(by_write.units, by_live.units);
        match self {
            Self::WriteAlone => out.extend(if are_alike { old } else { by_write.units }),
            _ if are_alike => out.extend(by_live.units),
            _ if !by_live.changed => out.restyled(&by_write, base, &range, &by_live),
            _ if !by_write.changed => out.restyled(&by_live, base, &range, &by_write),
            // The person's words come first, so that their caret stays at the end of them.
            _ if old.is_empty() => {
                [by_live, by_write].iter().for_each(|side| out.extend(side.units))
            }
            Self::WriteWins => out.extend(by_write.units),
            Self::Both => return Err(Clash),
        }
        Ok(())
    }
}

/// Walks one side's text in step with the base.
struct Cursor<'a> {
    base: &'a [Unit<'a>],
    units: &'a [Unit<'a>],
    hunks: Vec<Hunk>,
    /// The hunks before this index are done with, and those up to `absorbed` are being merged.
    done: usize,
    absorbed: usize,
    at: usize,
}

/// What one side has in place of a range of the base.
struct Stretch<'a> {
    units: &'a [Unit<'a>],
    changed: bool,
    before: Option<Unit<'a>>,
    after: Option<Unit<'a>>,
}

impl<'a> Cursor<'a> {
    fn new(base: &'a [Unit<'a>], units: &'a [Unit<'a>]) -> Self {
        Self { base, units, hunks: hunks(base, units), done: 0, absorbed: 0, at: 0 }
    }

    fn peek(&self) -> Option<Range<usize>> {
        self.hunks.get(self.absorbed).map(|hunk| hunk.old.clone())
    }

    /// Widens `range` by the next hunk, if that concerns the same words.
    fn absorb(&mut self, range: &mut Range<usize>) -> bool {
        let Some(next) = self.peek() else { return false };
        // Words added at the edge of a deleted paragraph would end up in its neighbour.
        let deletes_a_block = |range: &Range<usize>| {
            let old = &self.base[range.clone()];
            old.iter().any(|unit| matches!(unit, Unit::Boundary(_)))
                && old.iter().any(|unit| unit.marks().is_some() && !unit.is_space())
        };
        let absorbs = next == *range
            || next.start < range.end
            || (next.start == range.end && (deletes_a_block(range) || deletes_a_block(&next)));
        if absorbs {
            range.end = range.end.max(next.end);
            self.absorbed += 1;
        }
        absorbs
    }

    fn take(&mut self, count: usize) -> &'a [Unit<'a>] {
        self.at += count;
        &self.units[self.at - count..self.at]
    }

    fn take_change(&mut self, base_length: usize) -> Stretch<'a> {
        let hunks = &self.hunks[std::mem::replace(&mut self.done, self.absorbed)..self.absorbed];
        let length =
            hunks.iter().fold(base_length, |length, hunk| length + hunk.new.len() - hunk.old.len());
        let (changed, before) = (!hunks.is_empty(), self.units[..self.at].last().copied());
        let units = self.take(length);
        Stretch { units, changed, before, after: self.units.get(self.at).copied() }
    }
}

#[derive(Default)]
struct Output {
    blocks: Vec<Block>,
    /// The textblock that `line` belongs to.
    open: Option<Block>,
    line: Vec<Inline>,
}

impl Output {
    fn push(&mut self, unit: Unit<'_>) {
        match unit {
            Unit::Char(..) | Unit::Atom(_) => unit.push_to(&mut self.line, None),
            Unit::Boundary(block) => {
                self.end_block();
                if block.is_textblock() {
                    self.open = Some(block.clone());
                } else {
                    self.blocks.push(block.clone());
                }
            }
        }
    }

    fn extend(&mut self, units: &[Unit<'_>]) {
        units.iter().for_each(|unit| self.push(*unit));
    }

    /// Adds one side's new words, with the marks that the `other` side put on that place: a word
    /// changed inside a sentence that someone coloured is coloured too.
    fn restyled(
        &mut self,
        new: &Stretch<'_>,
        base: &[Unit<'_>],
        range: &Range<usize>,
        other: &Stretch<'_>,
    ) {
        let samples: Vec<_> = if range.is_empty() {
            let around = [base[..range.start].last(), base.get(range.end)];
            around.map(|unit| unit.copied()).into_iter().zip([other.before, other.after]).collect()
        } else {
            base[range.clone()].iter().zip(other.units).map(|(a, b)| (Some(*a), Some(*b))).collect()
        };
        let samples = Vec::from_iter(
            samples.into_iter().filter_map(|(old, other)| Some((old?.marks()?, other?.marks()?))),
        );
        let (old, styled) = samples.first().copied().unwrap_or((Attrs::EMPTY, Attrs::EMPTY));
        let throughout =
            |name: &&str| samples.iter().all(|(_, it)| it.get(name) == styled.get(name));
        let restyled = Vec::from_iter(old.differences(styled).filter(throughout));
        for &unit in new.units {
            match unit {
                Unit::Char(c, own) if !restyled.is_empty() => {
                    let mut marks = own.clone();
                    for name in restyled.iter().filter(|name| own.get(name) == old.get(name)) {
                        marks.set((*name).to_owned(), styled.get(name).clone());
                    }
                    self.push(Unit::Char(c, &marks));
                }
                _ => self.push(unit),
            }
        }
    }

    fn end_block(&mut self) {
        let line = std::mem::take(&mut self.line);
        match self.open.take() {
            Some(open) => self.blocks.push(fit::textblock(open.kind(), open.attrs().clone(), line)),
            None if line.is_empty() => {}
            None => self.blocks.push(Node::textblock(Kind::Paragraph, Attrs::default(), line)),
        }
    }
}
