//! What a document can be selected by.

use std::collections::BTreeSet;

use crate::sql::{Db, Row, cells};
use crate::{Folder, Record, Result};

const AUTHOR: &str = "author:";
/// PostgreSQL limits the size of a key.
const LONGEST: usize = 256;

/// One thing that is true of a document. Letter case is ignored, apart from in a reader's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Facet(pub(super) String);

impl Facet {
    /// It has this tag.
    pub fn tag(tag: &str) -> Self {
        Self::new("tag:", &tag.trim().to_lowercase())
    }

    /// This field has this value.
    pub fn field(name: &str, value: &str) -> Self {
        Self::new("field:", &format!("{}\n{}", name.trim(), value.trim()).to_lowercase())
    }

    /// A person or an agent of this name has written in it.
    pub fn author(name: &str) -> Self {
        Self::new(AUTHOR, &name.trim().to_lowercase())
    }

    pub(super) fn folder(folder: &Folder) -> Self {
        Self::new("folder:", &folder.as_str().to_lowercase())
    }

    /// With no user, it has no owner.
    pub(super) fn reader(user: Option<&str>) -> Self {
        Self::new("reader:", user.unwrap_or_default())
    }

    fn new(kind: &str, value: &str) -> Self {
        if value.len() <= LONGEST && !value.contains('\0') {
            return Self(format!("{kind}{value}"));
        }
        Self(format!("{kind}#{:x}", xxhash_rust::xxh3::xxh3_128(value.as_bytes())))
    }
}

/// Stores the facets of a document's content, with those of its sharing.
pub fn set(
    db: &dyn Db,
    Record { key, address, sharing, .. }: &Record,
    content: &BTreeSet<Facet>,
) -> Result<()> {
    let readers = sharing.shares.iter().map(|it| Some(&*it.user)).chain([sharing.owner.as_deref()]);
    let mut new = content.clone();
    new.extend(readers.map(Facet::reader));
    new.extend(sharing.folder.ancestry().map(|folder| Facet::folder(&folder)));

    let old: Vec<String> =
        db.rows("SELECT facet FROM facets WHERE document = $1", &cells![key.0], Row::next)?;
    for facet in old.into_iter().map(Facet) {
        if !new.remove(&facet) && !facet.0.starts_with(AUTHOR) {
            db.run(
                "DELETE FROM facets WHERE document = $1 AND facet = $2",
                &cells![key.0, &facet.0],
            )?;
        }
    }
    let rows = Vec::from_iter(new.iter().map(|it| cells![key.0, &it.0, &address.workspace].into()));
    db.in_chunks("INSERT INTO facets VALUES {rows}", &[], &rows, &mut |_| Ok(()))
}
