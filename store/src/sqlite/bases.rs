//! Merge bases: lists of block hashes, and each block once.

use std::collections::HashSet;

use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Result, params};

use super::Queries;
use crate::{Base, Bases, BlockHash, DocumentKey, now};

pub fn save(db: &Connection, key: DocumentKey, new: &Bases) -> Result<()> {
    let exists = "SELECT 1 FROM documents WHERE key = ?1 AND deleted_at IS NULL";
    if !db.prepare_cached(exists)?.exists([key.0])? {
        return Ok(());
    }
    let saved_at = now();
    for (hash, json) in &new.blocks {
        db.run(
            "INSERT INTO base_blocks (document, hash, saved_at, json) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (document, hash) DO UPDATE SET saved_at = excluded.saved_at",
            params![key.0, hash, saved_at, json],
        )?;
    }
    for Base { caller, page, source, is_partial, at, blocks } in &new.bases {
        let source: &str = source.into();
        db.run(
            "INSERT INTO bases (document, caller, page, source, partial, at, blocks)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![key.0, caller, page, source, is_partial, at, blocks.as_flattened()],
        )?;
        db.run(
            "DELETE FROM bases WHERE rowid IN (
                 SELECT rowid FROM bases WHERE document = ?1 AND caller = ?2 AND page = ?3
                 AND (source = 'offered') = (?4 = 'offered')
                 ORDER BY rowid DESC LIMIT -1 OFFSET ?5)",
            params![key.0, caller, page, source, Bases::PER_PAGE as i64],
        )?;
    }
    Ok(())
}

pub fn read(db: &Connection, key: DocumentKey, caller: &str) -> Result<Bases> {
    let bases = db.rows(
        "SELECT page, source, at, blocks, partial FROM bases
         WHERE document = ?1 AND caller = ?2 AND at > ?3 ORDER BY rowid",
        params![key.0, caller, now() - Bases::LIFETIME],
        |row| {
            Ok(Base {
                caller: caller.to_owned(),
                page: row.get(0)?,
                source: row.get_ref(1)?.as_str()?.parse().map_err(FromSqlError::other)?,
                is_partial: row.get(4)?,
                at: row.get(2)?,
                blocks: row.get::<_, Vec<u8>>(3)?.as_chunks().0.to_vec(),
            })
        },
    )?;
    let hashes: HashSet<&BlockHash> = bases.iter().flat_map(|base| &base.blocks).collect();
    let mut blocks = Vec::with_capacity(hashes.len());
    for hash in hashes {
        let sql = "SELECT hash, json FROM base_blocks WHERE document = ?1 AND hash = ?2";
        blocks.extend(db.rows(sql, params![key.0, hash], |row| Ok((row.get(0)?, row.get(1)?)))?);
    }
    Ok(Bases { bases, blocks })
}

pub fn purge(db: &Connection, key: DocumentKey) -> Result<()> {
    db.run("DELETE FROM bases WHERE document = ?1", [key.0])?;
    db.run("DELETE FROM base_blocks WHERE document = ?1", [key.0]).map(drop)
}

/// Drops up to `limit` expired rows of each table, and returns how many went.
pub fn prune(db: &Connection, limit: usize) -> Result<usize> {
    let bases = db.run(
        "DELETE FROM bases WHERE rowid IN (SELECT rowid FROM bases WHERE at < ?1 LIMIT ?2)",
        [now() - Bases::LIFETIME, limit as i64],
    )?;
    let blocks = db.run(
        "DELETE FROM base_blocks
         WHERE rowid IN (SELECT rowid FROM base_blocks WHERE saved_at < ?1 LIMIT ?2)",
        [now() - Bases::BLOCK_LIFETIME, limit as i64],
    )?;
    Ok(bases + blocks)
}
