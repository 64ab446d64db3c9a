use std::time::Duration;

use futures_util::FutureExt;

use crate::support::{Relay, until};

#[tokio::test]
async fn a_document_that_was_unloaded_comes_back_from_its_checkpoint_and_log() {
    let relay = Relay::start().await;
    let mira = relay.join("d").await.unwrap();
    for _ in 0..1000 {
        mira.type_in("k").await;
    }
    drop(mira);
    relay.unloaded().await;
    assert_eq!(relay.count("checkpoints"), 1);
    let ana = relay.join("d").await.unwrap();
    ana.sees(&"k".repeat(1000)).await;
    ana.type_in("!").await;
    drop(ana);
    relay.unloaded().await;

    relay.join("d").await.unwrap().sees(&("k".repeat(1000) + "!")).await;
}

#[tokio::test]
async fn over_the_memory_budget_unused_documents_go_and_open_ones_stay() {
    let relay = Relay::with(Duration::from_hours(1), 1).await;
    let mira = relay.join("open").await.unwrap();
    mira.type_in("here").await;
    relay.write("unused", "Words").await.unwrap();

    until(|| relay.registry.resident() == 1).await;
    assert_eq!(*mira.screen.closed.lock().unwrap(), None);
}

#[tokio::test]
async fn failed_loads_abandoned_joins_and_tool_calls_leave_nothing_resident() {
    let relay = Relay::start().await;
    for cycle in 0..300 {
        relay.write(&format!("written{cycle}"), "Words").await.unwrap();
        _ = relay.join(&format!("abandoned{cycle}")).now_or_never();
    }
    relay.unloaded().await;
    relay.sql("ALTER TABLE checkpoints RENAME TO away");
    for cycle in 0..300 {
        assert!(relay.join(&format!("written{cycle}")).await.is_err());
    }

    relay.unloaded().await;
}
