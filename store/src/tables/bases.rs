//! Merge bases: lists of block hashes, and each block once.

use super::expire;
use crate::sql::{Db, cells};
use crate::{Base, Bases, BlockHash, DocumentKey, Result, failed, now};

pub fn save(db: &dyn Db, key: DocumentKey, new: &Bases) -> Result<()> {
    db.lock(&key.lock_name())?;
    let exists = "SELECT 1 FROM documents WHERE key = $1 AND deleted_at IS NULL";
    if db.value::<bool>(exists, &cells![key.0])?.is_none() {
        return Ok(());
    }
    let saved_at = now();
    db.in_chunks(
        "INSERT INTO base_blocks (document, hash, saved_at, json) VALUES {rows}
         ON CONFLICT (document, hash) DO UPDATE SET saved_at = excluded.saved_at",
        &[],
        &Vec::from_iter(
            new.blocks.iter().map(|(hash, json)| cells![key.0, &hash[..], saved_at, json].into()),
        ),
        &mut |_| Ok(()),
    )?;
    for Base { caller, page, source, is_partial, at, blocks } in &new.bases {
        let source: &str = source.into();
        db.run(
            "INSERT INTO bases (document, caller, number, page, source, partial, at, blocks)
             SELECT $1, $2, coalesce(max(number), 0) + 1, $3, $4, $5, $6, $7 FROM bases WHERE document = $1 AND caller = $2",
            &cells![key.0, caller, page, source, *is_partial, *at, blocks.as_flattened()],
        )?;
        let alike = "document = $1 AND caller = $2 AND page = $3 AND (source = 'offered') = ($4 = 'offered')";
        db.run(
            &format!("DELETE FROM bases WHERE {alike} AND number <= (SELECT number FROM bases WHERE {alike} ORDER BY number DESC LIMIT 1 OFFSET $5)"),
            &cells![key.0, caller, page, source, Bases::PER_PAGE],
        )?;
    }
    Ok(())
}

pub fn read(db: &dyn Db, key: DocumentKey, caller: &str, after: i64) -> Result<Vec<(i64, Base)>> {
    let sql = "SELECT number, page, source, partial, at, blocks FROM bases
               WHERE document = $1 AND caller = $2 AND number > $3 AND at > $4 ORDER BY number";
    db.rows(sql, &cells![key.0, caller, after, now() - Bases::LIFETIME], |row| {
        let number = row.next()?;
        let base = Base {
            caller: caller.to_owned(),
            page: row.next()?,
            source: row.next::<String>()?.parse().map_err(failed)?,
            is_partial: row.next()?,
            at: row.next()?,
            blocks: row.next::<Vec<u8>>()?.as_chunks().0.to_vec(),
        };
        Ok((number, base))
    })
}

pub fn blocks(
    db: &dyn Db,
    key: DocumentKey,
    hashes: &[BlockHash],
) -> Result<Vec<(BlockHash, String)>> {
    let (sql, mut blocks) =
        ("SELECT hash, json FROM base_blocks WHERE document = $1 AND hash IN ({rows})", Vec::new());
    let hashes = Vec::from_iter(hashes.iter().map(|hash| cells![&hash[..]].into()));
    db.in_chunks(sql, &cells![key.0], &hashes, &mut |mut row| {
        blocks.push((row.next()?, row.next()?));
        Ok(())
    })?;
    Ok(blocks)
}

/// Drops some expired rows, and returns whether there were any. A base outlasts its use by a day, so
/// that its number is not given again while a pod remembers it.
pub fn prune(db: &dyn Db) -> Result<bool> {
    let since = now() - Bases::BLOCK_LIFETIME;
    Ok(expire(db, "bases", "document, caller, number", "at", since)?
        | expire(db, "base_blocks", "document, hash", "saved_at", since)?)
}
