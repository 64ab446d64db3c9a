//! Exact find and replace inside one block, keeping the formatting of every word that stays.
//!
//! Text is matched as a reader sees it. An atom counts as its Markdown, such as `{{name}}`.

use std::ops::Range;

use memchr::memmem::Finder;
use remora_protocol::{Code, Refusal};

use super::locate::{self, Span, describe};
use super::words::{Unit, hunks, units};
use super::{Attrs, Block, Inline, Kind, Node, Selector, fit};

const MOST_SHOWN: usize = 5;

/// `page` with the one occurrence of `find` replaced. With an id, only that block is searched.
pub fn replace(
    page: &[Block],
    find: &str,
    new: &str,
    id: Option<&str>,
) -> Result<Vec<Block>, Refusal> {
    let [find, new] = [find, new].map(|text| text.replace("\r\n", "\n"));
    if find.is_empty() {
        return Err(Refusal::invalid("find must not be empty; to add a block, call insert_block."));
    }
    let within = id.map(|id| Selector::by_id(id).find(page)).transpose()?;
    let scope = within.as_ref().map_or(page, |path| Span::at(path).of(page));
    let wanted = find.replace(NO_BREAK_SPACE, " ");
    let finder = Finder::new(&wanted);
    let holds_it = |node: &Node| match node.inlines() {
        [] => false,
        [Inline::Text(text, _)] if text.is_ascii() => finder.find(text.as_bytes()).is_some(),
        inlines => finder.find(spell(inlines).as_bytes()).is_some(),
    };
    let mut matches = Vec::new();
    for (path, block) in locate::search(scope, |_| true, holds_it) {
        let found = occurrences(block, &finder).into_iter();
        matches.extend(
            found.map(|range| (within.clone().unwrap_or_else(|| path.clone()), block, range)),
        );
        if matches.len() > MOST_SHOWN {
            break;
        }
    }
    match &matches[..] {
        [(path, block, range)] => {
            Ok(Span::at(path).replace(page, &[rewrite(block, range.clone(), &new)]))
        }
        [] => {
            let nearest =
                Vec::from_iter(locate::nearest(scope, &find).into_iter().map(|it| describe(it)));
            let hint = if nearest.is_empty() {
                "none is near".to_owned()
            } else {
                format!("nearest: {}", nearest.join(", "))
            };
            let message = format!(
                "No block has {find:?} ({hint}); give text from one block, without Markdown."
            );
            Err(Refusal::new(Code::TextNotFound, message))
        }
        _ => {
            let shown =
                matches.iter().take(MOST_SHOWN).map(|(_, block, range)| in_context(block, range));
            let shown = Vec::from_iter(shown).join(", ");
            let message = format!(
                "{find:?} occurs more than once ({shown}); give more of the text, or an id."
            );
            Err(Refusal::new(Code::TextAmbiguous, message))
        }
    }
}

/// Editors put these in by themselves, and nobody can see them.
const NO_BREAK_SPACE: char = '\u{a0}';

fn spell(inlines: &[Inline]) -> String {
    let mut text = String::with_capacity(256);
    for inline in inlines {
        match inline {
            Inline::Text(run, _) => text.push_str(run),
            Inline::Atom(atom) => text.push_str(&atom.spelling()),
        }
    }
    if text.is_ascii() { text } else { text.replace(NO_BREAK_SPACE, " ") }
}

fn spell_unit(unit: Unit<'_>) -> String {
    match unit {
        Unit::Char(c, _) => c.to_string(),
        Unit::Atom(atom) | Unit::Boundary(atom) => atom.spelling(),
    }
}

/// The units of the first few occurrences, overlapping ones too. None begins or ends inside an atom.
fn occurrences(block: &Node, finder: &Finder<'_>) -> Vec<Range<usize>> {
    let mut bounds = vec![0];
    for unit in units(block.inlines()) {
        let length = spell_unit(unit).replace(NO_BREAK_SPACE, " ").len();
        bounds.push(bounds[bounds.len() - 1] + length);
    }
    let text = spell(block.inlines());
    let next = |from: usize| Some(from + finder.find(text.as_bytes().get(from..)?)?);
    let starts = std::iter::successors(next(0), |at| next(at + 1));
    let whole = starts.filter_map(|at| {
        Some(
            bounds.binary_search(&at).ok()?
                ..bounds.binary_search(&(at + finder.needle().len())).ok()?,
        )
    });
    whole.take(MOST_SHOWN + 1).collect()
}

fn in_context(block: &Node, range: &Range<usize>) -> String {
    let units = units(block.inlines());
    let around = &units[range.start.saturating_sub(30)..units.len().min(range.end + 30)];
    let text = String::from_iter(around.iter().map(|unit| spell_unit(*unit)));
    format!("{} {text:?}", block.id().unwrap_or(block.kind().name()))
}

/// `block` with `text` in place of some units. New words take the marks of those that they replace.
fn rewrite(block: &Node, range: Range<usize>, text: &str) -> Block {
    let (all, line_break) = (units(block.inlines()), Node::leaf(Kind::HardBreak, Attrs::default()));
    let old = &all[range.clone()];
    let atoms = old.iter().copied().filter(|unit| unit.marks().is_none());
    let breaks = (block.kind() != Kind::CodeBlock).then_some(Unit::Atom(&line_break));
    let atoms = Vec::from_iter(atoms.chain(breaks).map(|unit| (spell_unit(unit), unit)));
    let (mut new, mut rest) = (Vec::new(), text);
    while let Some(c) = rest.chars().next() {
        let atom = atoms.iter().find(|(spelling, _)| rest.starts_with(spelling));
        new.push(atom.map_or(Unit::Char(c, Attrs::EMPTY), |(_, atom)| *atom));
        rest = &rest[atom.map_or(c.len_utf8(), |(spelling, _)| spelling.len())..];
    }

    let mut inlines = Vec::new();
    let mut push = |units: &[Unit<'_>], marks: Option<&Attrs>| {
        units.iter().for_each(|unit| unit.push_to(&mut inlines, marks));
    };
    let mut done = 0;
    for hunk in hunks(old, &new) {
        let (start, end) = (range.start + hunk.old.start, range.start + hunk.old.end);
        push(&all[done..start], None);
        // With as many words as before, each takes the place of one.
        let [was, is] = [&all[start..end], &new[hunk.new]]
            .map(|phrase| Vec::from_iter(phrase.chunk_by(|a, b| a.is_space() == b.is_space())));
        let usual = marks_for(&all, start..end);
        for (at, word) in is.iter().enumerate() {
            let own = was.get(at).filter(|_| was.len() == is.len()).and_then(|old| old[0].marks());
            push(word, own.or(Some(&usual)));
        }
        done = end;
    }
    push(&all[done..], None);
    fit::textblock(block.kind(), block.attrs().clone(), inlines)
}

/// The marks of the first replaced character, or else those that both neighbours have.
fn marks_for(units: &[Unit<'_>], replaced: Range<usize>) -> Attrs {
    if let Some(marks) = units[replaced.clone()].iter().find_map(|unit| unit.marks()) {
        return marks.clone();
    }
    let sides = [units[..replaced.start].last(), units.get(replaced.end)];
    let mut sides = sides.into_iter().flatten().filter_map(|unit| unit.marks());
    let (first, other) = (sides.next().unwrap_or(Attrs::EMPTY), sides.next());
    // At the edge of a block, a link or code ends where it did.
    let is_shared = |(name, value): &(&str, &serde_json::Value)| match other {
        Some(other) => other.get(name) == *value,
        None => !matches!(*name, "link" | "code"),
    };
    first.iter().filter(is_shared).map(|(name, value)| (name.to_owned(), value.clone())).collect()
}
