//! What the store promises, through its traits.

use std::sync::Arc;

use bytes::Bytes;
use remora_store::*;
use tempfile::TempDir;

fn open(directory: &TempDir) -> Result<Sqlite> {
    Sqlite::open(&directory.path().join("remora.db"))
}

fn address(id: &str) -> Address {
    Address { workspace: "default".into(), id: id.into() }
}

fn entry(key: i64, update: &'static str) -> Entry {
    let (key, author) = (DocumentKey(key), Author { user: "ana".into(), agent: None });
    Entry { key, update: update.into(), author, at: now(), operation: None, effects: None }
}

fn first_entry(key: i64, id: &str) -> Entry {
    let (sharing, summary, bytes, modified_at) = Default::default();
    let record = Record {
        key: DocumentKey(key),
        address: address(id),
        sharing,
        summary,
        bytes,
        modified_at,
    };
    let effects = Effects { create: Some(record), ..Effects::default() };
    Entry { effects: Some(effects.into()), ..entry(key, "first") }
}

async fn append<const N: usize>(store: &Sqlite, entries: [Entry; N]) -> Vec<Appended> {
    store.append(Arc::new(entries)).await.expect("a commit")
}

async fn contents(store: &Sqlite, id: &str) -> Vec<Bytes> {
    match store.load(&address(id)).await {
        Ok(Loaded::Found(_, log)) => log.checkpoint.into_iter().chain(log.updates).collect(),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn each_document_gets_its_own_entries_back_in_order_indexed_or_not() -> Result<()> {
    let directory = TempDir::new().unwrap();
    let store = open(&directory)?;
    append(&store, [first_entry(1, "a"), first_entry(2, "b"), entry(1, "second")]).await;
    store.prune(0).await?;
    append(&store, [entry(2, "other"), entry(1, "third")]).await;

    for store in [store, open(&directory)?] {
        assert_eq!(contents(&store, "a").await, ["first", "second", "third"]);
        assert_eq!(contents(&store, "b").await, ["first", "other"]);
    }
    Ok(())
}

#[tokio::test]
async fn loading_starts_at_the_newest_checkpoint_and_pruning_spares_what_it_lacks() -> Result<()> {
    let (directory, key) = (TempDir::new().unwrap(), DocumentKey(1));
    let store = open(&directory)?;
    let at = append(&store, [first_entry(1, "a"), entry(1, "second"), entry(1, "third")]).await;
    append(&store, [first_entry(2, "b")]).await;
    store.checkpoint(key, at[1].unwrap(), "two".into()).await?;
    store.checkpoint(key, at[0].unwrap(), "late".into()).await?;
    store.prune(Millis::MAX).await?;

    assert_eq!(contents(&store, "a").await, ["two", "third"]);
    assert_eq!(contents(&store, "b").await, ["first"]);
    Ok(())
}

#[tokio::test]
async fn a_deleted_document_takes_no_more_entries_and_its_id_is_never_free() -> Result<()> {
    let directory = TempDir::new().unwrap();
    let store = open(&directory)?;
    append(&store, [first_entry(1, "a")]).await;
    store.delete(DocumentKey(1), None).await?;

    assert_eq!(
        append(&store, [entry(1, "late"), first_entry(2, "a")]).await,
        [Err(Rejected::Gone); 2]
    );
    assert!(matches!(store.load(&address("a")).await?, Loaded::Deleted));
    assert!(store.list("default").await?.is_empty());
    Ok(())
}

#[test]
fn a_database_from_a_later_release_is_refused() {
    let directory = TempDir::new().unwrap();
    let later = rusqlite::Connection::open(directory.path().join("remora.db")).unwrap();
    later.pragma_update(None, "user_version", 999).unwrap();

    assert!(matches!(open(&directory), Err(StoreError::NewerSchema { found: 999, .. })));
}

#[tokio::test]
async fn an_entry_that_a_guard_turns_down_leaves_nothing_and_its_batch_goes_on() -> Result<()> {
    let directory = TempDir::new().unwrap();
    let store = open(&directory)?;
    let key = ReceiptKey { workspace: "default".into(), caller: "ana".into(), key: "k".into() };
    let guarded = |update, bytes| {
        let receipt =
            Some(Receipt { key: key.clone(), request: [0; 32], answer: format!("{bytes}") });
        let effects =
            Effects { bytes: Some(bytes), quota: Some(10), receipt, ..Effects::default() };
        Entry { effects: Some(effects.into()), ..entry(1, update) }
    };
    let batch =
        [first_entry(1, "a"), guarded("large", 11), guarded("small", 9), guarded("again", 8)];
    let faults = Vec::from_iter(append(&store, batch).await.into_iter().map(Appended::err));

    assert_eq!(faults, [None, Some(Rejected::OverQuota), None, Some(Rejected::KeyTaken)]);
    assert_eq!(contents(&store, "a").await, ["first", "small"]);
    assert_eq!(store.usage("default").await?.total(), 9);
    assert_eq!(store.receipt(&key).await?.unwrap().answer, "9");
    Ok(())
}
