//! Carries the difference between two texts in our own style over to a text in someone else's.

use std::ops::Range;

use foldhash::HashMap;
use similar::DiffTag;

use crate::prose::align::diff;

/// Words, runs of white space, and single marks.
fn tokens(text: &str) -> Vec<&str> {
    let class = |c: char| if c.is_alphanumeric() { 1 } else { 2 * u8::from(c.is_whitespace()) };
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let end = if class(first) == 0 {
            Some(first.len_utf8())
        } else {
            rest.find(|c| class(c) != class(first))
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

/// A line's indentation, quote marks and bullet.
fn lead(line: &str) -> &str {
    let rest = line.trim_start_matches([' ', '\t', '>']);
    let rest = rest
        .strip_prefix(['-', '*', '+'])
        .filter(|it| it.starts_with([' ', '\t']))
        .map_or(rest, str::trim_start);
    &line[..line.len() - rest.len()]
}

/// Our text, and where each of its tokens is in theirs.
struct Alignment<'a> {
    theirs: &'a str,
    ours: Vec<&'a str>,
    places: Vec<Option<Range<usize>>>,
}

impl<'a> Alignment<'a> {
    /// Words and marks are matched first. White space then goes with what follows it.
    fn new(theirs: &'a str, ours: &'a str) -> Self {
        let (their_tokens, ours) = (tokens(theirs), tokens(ours));
        let solid = |all: &[&'a str]| -> (Vec<usize>, Vec<&'a str>) {
            all.iter().copied().enumerate().filter(|(_, it)| !it.trim().is_empty()).unzip()
        };
        let ((our_numbers, our_words), (their_numbers, their_words)) =
            (solid(&ours), solid(&their_tokens));
        let bytes = Vec::from_iter(
            their_tokens.iter().scan(0, |at, it| Some(*at..(*at += it.len(), *at).1)),
        );
        let mut places = vec![None; ours.len()];
        let is_alike = |op: &similar::DiffOp| op.old_range().len() == op.new_range().len();
        for (ours_at, theirs_at) in diff(&our_words, &their_words)
            .into_iter()
            .filter(is_alike)
            .flat_map(|op| op.old_range().zip(op.new_range()))
        {
            let (own, other) = (our_numbers[ours_at], their_numbers[theirs_at]);
            places[own] = Some(bytes[other].clone());
            if own > 0
                && other > 0
                && ours[own - 1].trim().is_empty()
                && their_tokens[other - 1].trim().is_empty()
            {
                places[own - 1] = Some(bytes[other - 1].clone());
            }
        }
        Self { theirs, ours, places }
    }

    /// The bytes that stand for some of our tokens. For none, they are empty and lean to one side.
    fn bytes(&self, tokens: Range<usize>, leans_right: bool) -> Range<usize> {
        let before =
            self.places[..tokens.start].iter().rev().flatten().next().map_or(0, |it| it.end);
        let after = self.places[tokens.end..]
            .iter()
            .flatten()
            .next()
            .map_or(self.theirs.len(), |it| it.start);
        match &self.places[tokens] {
            [] if leans_right => after..after,
            [] => before..before,
            own => {
                own[0].as_ref().map_or(before, |it| it.start)
                    ..own[own.len() - 1].as_ref().map_or(after, |it| it.end)
            }
        }
    }

    /// How they start the lines that we start in each way.
    fn leads(&self, ours: &'a str) -> HashMap<&'a str, &'a str> {
        let starts = self.ours.iter().scan(0, |at, it| Some((*at, *at += it.len()).0));
        let places = HashMap::from_iter(
            starts.zip(&self.places).filter_map(|(at, place)| Some((at, place.as_ref()?.start))),
        );
        let lines = ours
            .split_inclusive('\n')
            .scan(0, |at, line| Some(((*at, *at += line.len()).0, lead(line))));
        let leads = lines.filter(|(_, own)| !own.trim().is_empty()).filter_map(|(at, own)| {
            let place = *places.get(&(at + own.len()))?;
            Some((
                own,
                lead(&self.theirs[self.theirs[..place].rfind('\n').map_or(0, |it| it + 1)..]),
            ))
        });
        leads.collect()
    }
}

/// `theirs` says what `old` does. Returns tries at making it say `new`, which the caller must check.
pub fn graft(theirs: &str, old: &str, new: &str, line_end: &str) -> Vec<String> {
    let (alignment, new_lines) = (Alignment::new(theirs, old), Vec::from_iter(new.split('\n')));
    let (old_lines, leads) = (Vec::from_iter(old.split('\n')), alignment.leads(old));
    let restyled = |line: &&str| {
        leads
            .get(lead(line))
            .map_or_else(|| (*line).to_owned(), |it| format!("{it}{}", &line[lead(line).len()..]))
    };
    // The token at which each of our lines starts, and the one after it ends.
    let breaks =
        alignment.ours.iter().enumerate().flat_map(|(at, it)| it.matches('\n').map(move |_| at));
    let breaks = Vec::from_iter(breaks);
    let tokens_of = |lines: Range<usize>| {
        lines.start.checked_sub(1).map_or(0, |it| breaks[it] + 1)
            ..breaks.get(lines.end - 1).copied().unwrap_or(alignment.ours.len())
    };
    let line_start = |at: usize| theirs[..at].rfind('\n').map_or(0, |it| it + 1);
    let line_stop = |at: usize| theirs[at..].find(['\r', '\n']).map_or(theirs.len(), |it| at + it);

    let attempt = |leans_right: bool| {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for op in diff(&old_lines, &new_lines).into_iter().filter(|op| op.tag() != DiffTag::Equal) {
            let (was, is) = (op.old_range(), &new_lines[op.new_range()]);
            let paired = was.len().min(is.len());
            for (at, line) in was.clone().zip(is) {
                let own = tokens_of(at..at + 1);
                let (before, after) =
                    (&alignment.ours[own.start..own.end.max(own.start)], tokens(line.trim_start()));
                for op in diff(before, &after).into_iter().filter(|op| op.tag() != DiffTag::Equal) {
                    let changed = own.start + op.old_range().start..own.start + op.old_range().end;
                    edits.push((
                        alignment.bytes(changed, leans_right),
                        after[op.new_range()].concat(),
                    ));
                }
            }
            // Whole lines come and go as whole lines of theirs.
            let end_before =
                (was.start + paired).checked_sub(1).map(|it| tokens_of(it..it + 1).end);
            let at = end_before.map(|it| line_stop(alignment.bytes(it..it, false).start));
            let added = Vec::from_iter(is[paired..].iter().map(restyled)).join(line_end);
            match (at, was.len() > paired) {
                (at, true) => {
                    let end = tokens_of(was.clone()).end;
                    let stop = line_stop(alignment.bytes(end..end, false).start);
                    edits.push((
                        at.map_or_else(
                            || 0..line_start(alignment.bytes(end..end, true).start),
                            |at| at..stop,
                        ),
                        String::new(),
                    ));
                }
                _ if is.len() == paired => {}
                (Some(at), _) => edits.push((at..at, format!("{line_end}{added}"))),
                (None, _) => edits.push((0..0, added + line_end)),
            }
        }
        spliced(theirs, &edits)
    };
    let mut tries = vec![attempt(false), attempt(true)];
    tries.dedup();
    tries.push(Vec::from_iter(new_lines.iter().map(restyled)).join(line_end));
    tries
}

/// `text` with these edits, which are in order.
pub fn spliced<'a>(
    text: &str,
    edits: impl IntoIterator<Item = &'a (Range<usize>, String)>,
) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (bytes, new) in edits {
        result.extend([&text[done..bytes.start.max(done)], new]);
        done = bytes.end.max(bytes.start).max(done);
    }
    result + &text[done..]
}
