//! Full text, on each database's own index. Words arrive split and folded, so both find the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::listing::Parameters;
use crate::sql::{Db, Row, cells};
use crate::tables::catalogue;
use crate::{Database, DocumentKey, Record, Result, Selection};

/// A document's text, or a part of a long one. A word has no ASCII but letters and digits.
pub struct Text {
    /// The words of the title, with spaces between.
    pub title: String,
    /// The others.
    pub body: String,
    /// What a match returns.
    pub passages: String,
}

/// A word to look for.
#[derive(Clone, Debug)]
pub struct Term {
    /// As in a [`Text`].
    pub word: String,
    /// Whether longer words that start with it count.
    pub is_prefix: bool,
}

/// The part that differs between the databases.
pub trait WordIndex {
    fn add(
        &self,
        db: &dyn Db,
        key: DocumentKey,
        is_public: bool,
        hash: i64,
        text: &Text,
    ) -> Result<()>;

    /// A table of the texts that have all terms, as `text`, `subject`, `is_public` and `score`.
    fn matches(&self, terms: &[Term], parameters: &mut Parameters) -> String;
}

pub struct Fts5;

impl WordIndex for Fts5 {
    fn add(
        &self,
        db: &dyn Db,
        key: DocumentKey,
        is_public: bool,
        hash: i64,
        text: &Text,
    ) -> Result<()> {
        db.run(
            "INSERT INTO texts VALUES (NULL, $1, $2, $3, $4)",
            &cells![key.0, is_public, hash, &text.passages],
        )?;
        let sql = "INSERT INTO words (rowid, title, body) VALUES (last_insert_rowid(), $1, $2)";
        db.run(sql, &cells![&text.title, &text.body]).map(drop)
    }

    fn matches(&self, terms: &[Term], parameters: &mut Parameters) -> String {
        let terms = terms
            .iter()
            .map(|it| format!("\"{}\"{} ", it.word, if it.is_prefix { "*" } else { "" }));
        format!(
            "(SELECT id AS text, document AS subject, is_public, -bm25(words, 20, 1) AS score
              FROM words CROSS JOIN texts WHERE words MATCH {} AND id = words.rowid)",
            parameters.add(&String::from_iter(terms))
        )
    }
}

pub struct TsVector;

impl WordIndex for TsVector {
    fn add(
        &self,
        db: &dyn Db,
        key: DocumentKey,
        is_public: bool,
        hash: i64,
        text: &Text,
    ) -> Result<()> {
        let weighted = [(&text.title, "A"), (&text.body, "")].into_iter();
        let words = weighted
            .flat_map(|(words, weight)| words.split_ascii_whitespace().map(move |it| (it, weight)));
        let mut vector = String::new();
        (1..)
            .zip(words)
            .for_each(|(at, (word, weight))| _ = write!(vector, "'{word}':{at}{weight} "));
        db.run(
            "INSERT INTO texts (document, is_public, hash, passages, words) VALUES ($1, $2, $3, $4, $5::text::tsvector)",
            &cells![key.0, is_public, hash, &text.passages, &vector],
        )
        .map(drop)
    }

    fn matches(&self, terms: &[Term], parameters: &mut Parameters) -> String {
        let terms =
            terms.iter().map(|it| format!("'{}'{}", it.word, if it.is_prefix { ":*" } else { "" }));
        let query = parameters.add(&Vec::from_iter(terms).join(" & ")) + "::text::tsquery";
        // The offset keeps the planner from starting at the workspace's documents.
        format!(
            "(SELECT id AS text, document AS subject, is_public, ts_rank(words, {query}, 1) AS score
              FROM texts WHERE words @@ {query} OFFSET 0)"
        )
    }
}

impl Database {
    /// Some of the texts that have all terms, best first, each as its document and its passages.
    pub async fn search(
        &self,
        selection: Selection,
        is_public: bool,
        terms: Vec<Term>,
        ranks: std::ops::Range<usize>,
    ) -> Result<Vec<(Record, String)>> {
        self.read(move |db| {
            let mut parameters = Parameters::of(&selection);
            let from = format!(
                "(SELECT text, subject, score FROM {} AS matches CROSS JOIN documents
                  WHERE key = subject AND is_public = {} AND {} ORDER BY score DESC, text LIMIT {} OFFSET {}) AS best
                 CROSS JOIN documents",
                db.words().matches(&terms, &mut parameters),
                parameters.add(is_public),
                parameters.having(&selection.groups()),
                parameters.add(ranks.len()),
                parameters.add(ranks.start),
            );
            let passages = ", (SELECT passages FROM texts WHERE texts.id = text)";
            let sql = catalogue::select_from(db, passages, &from, "key = subject ORDER BY score DESC, text");
            db.rows(&sql, &parameters.0, |row| Ok((catalogue::record(row)?, row.next()?)))
        })
        .await
    }
}

pub fn hashes(db: &dyn Db, key: DocumentKey, is_public: bool) -> Result<BTreeSet<i64>> {
    let sql = "SELECT hash FROM texts WHERE document = $1 AND is_public = $2";
    db.rows(sql, &cells![key.0, is_public], Row::next).map(BTreeSet::from_iter)
}

/// Makes these a document's texts.
pub fn set(
    db: &dyn Db,
    key: DocumentKey,
    is_public: bool,
    texts: &BTreeMap<i64, Option<Text>>,
) -> Result<()> {
    let stored = hashes(db, key, is_public)?;
    for hash in stored.iter().filter(|hash| !texts.contains_key(hash)) {
        let sql = "DELETE FROM texts WHERE document = $1 AND is_public = $2 AND hash = $3";
        db.run(sql, &cells![key.0, is_public, *hash])?;
    }
    let mut new = texts.iter().filter(|(hash, _)| !stored.contains(hash));
    new.try_for_each(|(hash, text)| {
        let text = text.as_ref().ok_or_else(|| crate::failed("the index was emptied meanwhile"))?;
        db.words().add(db, key, is_public, *hash, text)
    })
}
