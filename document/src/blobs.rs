//! How content names a stored file: by the SHA-256 of its bytes, in lower-case hex.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const HASH_LENGTH: usize = 64;

/// What stands before a hash in an address.
pub const SCHEME: &str = "blob://";

/// Whether `text` has the form of a hash.
pub fn is_hash(text: &[u8]) -> bool {
    text.len() == HASH_LENGTH && text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The hashes that follow `blob://` or the key `blobRef`, in text, JSON or a Yjs update.
pub fn named_in(bytes: &[u8]) -> impl Iterator<Item = &str> {
    static BLOB: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("blob"));
    const SPELLINGS: [&[u8]; 3] = [SCHEME.as_bytes(), br#"blobRef":""#, b"blobRef\x77\x40"];

    BLOB.find_iter(bytes).filter_map(|at| {
        let rest = SPELLINGS.iter().find_map(|spelling| bytes[at..].strip_prefix(*spelling))?;
        str::from_utf8(rest.get(..HASH_LENGTH).filter(|hash| is_hash(hash))?).ok()
    })
}
