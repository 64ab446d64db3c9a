//! The ids that the relay makes, and the rule for document ids that others make.

use remora_protocol::Refusal;

/// A new document id.
pub fn document() -> String {
    format!("doc-{}", nanoid::nanoid!(12))
}

/// A new page id.
pub fn page() -> String {
    format!("page-{}", nanoid::nanoid!(12))
}

/// A new shape id.
pub fn shape() -> String {
    format!("shape-{}", nanoid::nanoid!(10))
}

/// A new diagram id.
pub fn diagram() -> String {
    format!("diagram-{}", nanoid::nanoid!(10))
}

/// A new block id.
pub fn block() -> String {
    format!("blk-{}", nanoid::nanoid!(10))
}

/// A new id for a comment, a suggestion or a version.
pub fn annotation(kind: &str) -> String {
    format!("{kind}-{}", nanoid::nanoid!(10))
}

/// Whether `id` is 1 to `max_bytes` long and safe as a segment of a path.
pub fn is_path_safe(id: &str, max_bytes: usize) -> bool {
    (1..=max_bytes).contains(&id.len())
        && !id.contains("..")
        && !id.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// Refuses an id that no document can have.
pub fn check_document(id: &str) -> Result<(), Refusal> {
    let rule = "a document id has 1 to 256 bytes, and no /, \\, .. or control character.";
    if is_path_safe(id, 256) { Ok(()) } else { Err(Refusal::invalid(rule)) }
}
