//! What holds on SQLite and on PostgreSQL alike.

use remora_store::*;

use crate::support::*;

#[tokio::test]
async fn each_document_gets_its_own_entries_back_in_order() -> Result<()> {
    for place in Place::both().await {
        let store = place.open().await?;
        append(&store, [first_entry(1, "a"), first_entry(2, "b"), entry(1, "second")]).await;
        store.prune(0, joined).await?;
        let renamed = Effects {
            summary: Some(Summary { name: "a\0b".into(), ..Summary::default() }),
            ..Effects::default()
        };
        append(
            &store,
            [entry(2, "other"), with(renamed, Entry { at: now() + 9, ..entry(1, "third") })],
        )
        .await;

        for store in [store, place.open().await?] {
            assert_eq!(contents(&store, "a").await, ["first", "second", "third"]);
            assert_eq!(contents(&store, "b").await, ["first", "other"]);
            assert_eq!(store.list("default").await?[0].summary.name, "a\u{fffd}b");
        }
    }
    Ok(())
}

#[tokio::test]
async fn loading_starts_at_the_newest_checkpoint_and_pruning_spares_what_it_lacks() -> Result<()> {
    for place in Place::both().await {
        let (store, key) = (place.open().await?, DocumentKey(1));
        let at = append(&store, [first_entry(1, "a"), entry(1, "second"), entry(1, "third")]).await;
        append(&store, [first_entry(2, "b")]).await;
        store.checkpoint(key, at[1].unwrap().unwrap(), "two".into()).await?;
        store.checkpoint(key, at[0].unwrap().unwrap(), "late".into()).await?;
        store.prune(Millis::MAX, joined).await?;

        assert_eq!(contents(&store, "a").await, ["two", "third"]);
        assert_eq!(contents(&store, "b").await, ["first"]);
        let history = Vec::from_iter(store.history(key).await?.into_iter().map(|it| it.update));
        assert_eq!(history, ["first+second", "third"]);
    }
    Ok(())
}

#[tokio::test]
async fn a_deleted_document_takes_no_more_entries_and_its_id_is_never_free() -> Result<()> {
    for place in Place::both().await {
        let store = place.open().await?;
        append(&store, [first_entry(1, "a")]).await;
        store.delete(DocumentKey(1), Author { user: "ana".into(), agent: None }, None).await?;

        assert_eq!(
            append(&store, [entry(1, "late"), first_entry(2, "a")]).await,
            [Err(Rejected::Gone); 2]
        );
        assert!(matches!(store.load(&address("a"), Position::default()).await?, Loaded::Deleted));
        assert!(store.list("default").await?.is_empty());
    }
    Ok(())
}

#[tokio::test]
async fn a_database_from_a_later_release_is_refused() -> Result<()> {
    for place in Place::both().await {
        place.open().await?;
        place.sql("INSERT INTO migrations VALUES (999)").await;
        assert!(matches!(place.open().await, Err(StoreError::NewerSchema { found: 999, .. })));
    }
    Ok(())
}

#[tokio::test]
async fn an_entry_that_a_guard_turns_down_leaves_nothing_and_its_batch_goes_on() -> Result<()> {
    for place in Place::both().await {
        let store = place.open().await?;
        let key = ReceiptKey { workspace: "default".into(), caller: "ana".into(), key: "k".into() };
        let guarded = |update, bytes| {
            let receipt =
                Some(Receipt { key: key.clone(), request: [0; 32], answer: format!("{bytes}") });
            with(
                Effects { bytes: Some(bytes), quota: Some(10), receipt, ..Effects::default() },
                entry(1, update),
            )
        };
        let batch =
            [first_entry(1, "a"), guarded("large", 11), guarded("small", 9), guarded("again", 8)];
        let faults = Vec::from_iter(append(&store, batch).await.into_iter().map(Appended::err));

        assert_eq!(faults, [None, Some(Rejected::OverQuota), None, Some(Rejected::KeyTaken)]);
        assert_eq!(contents(&store, "a").await, ["first", "small"]);
        assert_eq!(store.usage("default").await?.total(), 9);
        assert_eq!(store.receipt(&key).await?.unwrap().answer, "9");
    }
    Ok(())
}

#[tokio::test]
async fn only_the_latest_bases_are_kept_with_their_blocks() -> Result<()> {
    for place in Place::both().await {
        let (store, key) = (place.open().await?, DocumentKey(1));
        append(&store, [first_entry(1, "a")]).await;
        let base = |n| Base {
            caller: "ana".into(),
            page: "p".into(),
            source: BaseSource::Read,
            is_partial: true,
            at: now(),
            blocks: vec![[n; 16]],
        };
        let blocks = (0..20).map(|n| ([n; 16], n.to_string())).collect();
        store.save_bases(key, Bases { bases: (0..20).map(base).collect(), blocks }).await?;

        assert_eq!(store.bases(key, "ana", 0).await?.len(), Bases::PER_PAGE);
        assert_eq!(store.bases(key, "ana", 19).await?[0].1.blocks, [[19; 16]]);
        assert_eq!(store.base_blocks(key, (15..25).map(|n| [n; 16]).collect()).await?.len(), 5);
    }
    Ok(())
}

#[tokio::test]
async fn a_file_is_collected_once_nothing_names_it() -> Result<()> {
    for place in Place::both().await {
        let store = place.open().await?;
        for (object, hash) in [("a", "named"), ("b", "loose"), ("c", "named")] {
            store.begin_blob("default", object).await?;
            store
                .finish_blob(
                    "default",
                    Blob {
                        hash: hash.into(),
                        size: 3,
                        mime_type: "x".into(),
                        object: object.into(),
                    },
                )
                .await?;
        }
        let names = Effects { blobs: vec!["named".into(); 2], ..Effects::default() };
        append(&store, [first_entry(1, "a"), with(names, entry(1, "picture"))]).await;

        assert_eq!(store.condemn_blobs(Millis::MAX, Millis::MAX).await?, ["b"]);
        assert_eq!(
            (store.objects().await?, store.usage("default").await?.blob_bytes),
            (vec!["a".to_owned()], 3)
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_copy_from_either_kind_to_the_other_has_everything_and_goes_on_working() -> Result<()> {
    let places = [Place::sqlite(), Place::postgres().await, Place::sqlite()];
    let mut store = places[0].open().await?;
    let at = append(
        &store,
        [first_entry(1, "a"), first_entry(2, "b"), entry(1, "second"), entry(1, "third")],
    )
    .await;
    store.checkpoint(DocumentKey(1), at[2].unwrap().unwrap(), "two".into()).await?;
    store.checkpoint(DocumentKey(2), at[1].unwrap().unwrap(), "all".into()).await?;
    store.prune(Millis::MAX, joined).await?;
    let ticket = TicketKey::new("test", "secret");
    store.put_ticket(&ticket, &7, Millis::MAX).await?;

    let mut expected = vec!["two", "third"];
    for place in &places[1..] {
        let copy = place.open().await?;
        store.copy_to(&copy, |_, _| ()).await?;
        assert!(
            store.copy_to(&copy, |_, _| ()).await.unwrap_err().to_string().contains("not empty")
        );
        store = copy;
        append(&store, [entry(1, "more")]).await;
        expected.push("more");

        assert_eq!(contents(&store, "a").await, expected);
        assert_eq!(contents(&store, "b").await, ["all"]);
        assert_eq!(store.ticket(&ticket).await?, Some(7));
    }
    Ok(())
}
