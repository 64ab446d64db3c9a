//! Versions of pages that callers have seen, from which their writes are merged.

use crate::Millis;

/// The content hash of a prose block.
pub type BlockHash = [u8; 16];

/// Versions of pages that callers have seen, with each block kept once.
#[derive(Debug, Default)]
pub struct Bases {
    /// The versions.
    pub bases: Vec<Base>,
    /// Blocks as JSON. They are kept for [`Bases::BLOCK_LIFETIME`] from when they are saved.
    pub blocks: Vec<(BlockHash, String)>,
}

impl Bases {
    /// How many bases are kept for one caller and page. Offered ones are counted apart, so that
    /// they never push out what the caller has seen.
    pub const PER_PAGE: usize = 16;
    /// How long a base is kept.
    pub const LIFETIME: Millis = 24 * 60 * 60 * 1000;
    /// Longer than a base's, so that most new bases can rely on blocks that are there.
    pub const BLOCK_LIFETIME: Millis = 2 * Self::LIFETIME;
}

/// A version of a page that a caller has seen.
#[derive(Debug)]
pub struct Base {
    /// Who saw it.
    pub caller: String,
    /// The page's id.
    pub page: String,
    /// How the caller came to know it.
    pub source: BaseSource,
    /// Whether it lacks parts of the page that the caller was never shown.
    pub is_partial: bool,
    /// When.
    pub at: Millis,
    /// Its top-level blocks.
    pub blocks: Vec<BlockHash>,
}

/// How a caller came to know a version of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum BaseSource {
    /// It read the page.
    Read,
    /// It wrote the page.
    Sent,
    /// It was told the revision, and may name it as a base, but has not seen the content.
    Offered,
}
