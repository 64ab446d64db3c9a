use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use remora_protocol::Code;
use tokio::time::timeout;

use crate::support::{OPEN, Relay, owner, until};

/// Long enough for several commits to be tried, and several sweeps to run.
const A_WHILE: Duration = Duration::from_millis(500);

const FAIL_COMMITS: &str =
    "CREATE TRIGGER full BEFORE INSERT ON log BEGIN SELECT RAISE(FAIL, 'disk full'); END";

#[tokio::test]
async fn nobody_sees_an_edit_or_hears_of_a_write_until_it_is_stored() {
    let relay = Relay::start().await;
    let (mira, ana) = (relay.join("d").await.unwrap(), relay.join("d").await.unwrap());
    relay.sql("BEGIN IMMEDIATE");
    mira.type_in("hello").await;
    let mut write = pin!(relay.write("d", "Words"));

    assert!(timeout(A_WHILE, &mut write).await.is_err());
    assert_eq!(ana.text(), "");
    relay.sql("ROLLBACK");
    write.await.unwrap();
    ana.sees("hello").await;
}

#[tokio::test]
async fn a_newcomer_during_a_slow_save_sees_the_edit_of_someone_who_has_left() {
    let relay = Relay::start().await;
    let mira = relay.join("d").await.unwrap();
    relay.sql("BEGIN IMMEDIATE");
    mira.type_in("last words").await;
    drop(mira);
    assert!(timeout(A_WHILE, relay.unloaded()).await.is_err());

    let ana = relay.join("d").await.unwrap();
    relay.sql("ROLLBACK");
    ana.sees("last words").await;
}

#[tokio::test]
async fn a_save_that_fails_after_the_last_editor_left_is_retried_before_unloading() {
    let relay = Relay::start().await;
    relay.sql(FAIL_COMMITS);
    relay.join("d").await.unwrap().type_in("kept").await;
    assert!(timeout(A_WHILE, relay.unloaded()).await.is_err());

    relay.sql("DROP TRIGGER full");
    relay.unloaded().await;
    relay.join("d").await.unwrap().sees("kept").await;
}

#[tokio::test]
async fn a_sender_that_outruns_the_disk_is_slowed_and_loses_nothing() {
    let relay = Relay::start().await;
    let (mira, ana) = (relay.join("d").await.unwrap(), relay.join("d").await.unwrap());
    let paste = "x".repeat(100_000);
    relay.sql("BEGIN IMMEDIATE");
    let mut pasting = pin!(async {
        for _ in 0..30 {
            mira.type_in(&paste).await;
        }
    });

    assert!(timeout(A_WHILE, &mut pasting).await.is_err());
    relay.sql("ROLLBACK");
    pasting.await;
    ana.sees(&paste.repeat(30)).await;
}

#[tokio::test]
async fn a_failed_load_is_a_retryable_refusal_and_never_an_empty_document() {
    let relay = Relay::start().await;
    relay.write("d", "Precious").await.unwrap();
    relay.unloaded().await;
    relay.sql("ALTER TABLE checkpoints RENAME TO away");

    assert_eq!(relay.write("d", "Anew").await.unwrap_err().code, Code::StoreUnavailable);
    assert!(relay.join("d").await.is_err_and(|refusal| refusal.code.is_passing()));
    relay.sql("ALTER TABLE away RENAME TO checkpoints");
    assert_eq!(relay.write("d", "Anew").await.unwrap(), "Precious");
}

#[tokio::test]
async fn a_document_deleted_while_a_save_is_in_flight_stays_deleted() {
    let relay = Relay::start().await;
    let mira = relay.join("d").await.unwrap();
    relay.sql("BEGIN IMMEDIATE");
    mira.type_in("doomed").await;
    let document = relay.open("d");
    let mut deleting = pin!(document.delete(owner(), None));
    assert!((&mut deleting).now_or_never().is_none());
    relay.sql("ROLLBACK");
    deleting.await.unwrap();

    until(|| *mira.screen.closed.lock().unwrap() == Some(Code::Deleted)).await;
    assert_eq!(relay.open("d").admit(owner(), OPEN).await.unwrap_err().code, Code::Deleted);
    assert_eq!(relay.count("log"), 0);
}

#[tokio::test]
async fn a_tool_that_panics_halfway_leaves_no_trace() {
    let relay = Relay::start().await;
    let mira = relay.join("d").await.unwrap();
    relay.write("d", "Before").await.unwrap();

    assert_eq!(relay.write("d", "panic").await.unwrap_err().code, Code::Internal);
    assert_eq!(relay.write("d", "After").await.unwrap(), "Before");
    assert_eq!(*mira.screen.closed.lock().unwrap(), None);
}
