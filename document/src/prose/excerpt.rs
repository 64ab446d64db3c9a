//! The part of a page that a read shows: always whole top-level blocks.

use std::ops::Range;

use remora_protocol::{Code, Refusal};

use super::{Block, Format, ProseError, Selector, locate};

/// The top-level blocks from the one that holds `from` to the one that holds `until`.
pub fn between(
    page: &[Block],
    from: Option<&str>,
    until: Option<&str>,
) -> Result<Range<usize>, ProseError> {
    let top = |id: Option<&str>| id.map(|id| Ok(Selector::by_id(id).find(page)?[0])).transpose();
    match (top(from)?.unwrap_or(0), top(until)?) {
        (first, Some(last)) if last < first => Err(ProseError::Range),
        (first, last) => Ok(first..last.map_or(page.len(), |last| last + 1)),
    }
}

/// How many of `blocks` fit in `budget` bytes. The first always does, or reading could not go on.
pub fn fitting(blocks: &[Block], format: Format, budget: usize) -> usize {
    let between = if format == Format::Markdown { "\n\n".len() } else { 0 };
    let mut used = 0;
    let fits = |block: &&Block| {
        used += format.write(std::slice::from_ref(block)).len() + between;
        used <= budget
    };
    blocks.iter().take_while(fits).count().max(1).min(blocks.len())
}

/// Names the block at `index` by its id, or else its content, so that edits above it do not matter.
pub fn cursor(page: &[Block], index: usize) -> String {
    format!(
        "c{index}.{:x}.{}",
        page[index].hash() as u32,
        page[index].first_id().unwrap_or_default()
    )
}

/// Where the block that a cursor names is now.
pub fn resume(page: &[Block], cursor: &str) -> Result<usize, Refusal> {
    let find = || {
        let mut parts = cursor.trim().strip_prefix('c')?.splitn(3, '.');
        let was: usize = parts.next()?.parse().ok()?;
        let (hash, id) = (u32::from_str_radix(parts.next()?, 16).ok()?, parts.next()?);
        let by_id = locate::with_id(page, id).into_iter().map(|(path, _)| path[0]);
        let by_content = (0..page.len()).filter(|&at| page[at].hash() as u32 == hash);
        by_id.chain(by_content).min_by_key(|at| at.abs_diff(was))
    };
    let message = "The cursor's block is gone; go on with fromId, or read without a cursor.";
    find().ok_or_else(|| Refusal::new(Code::CursorStale, message))
}
