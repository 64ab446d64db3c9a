//! What PostgreSQL adds for several writers.

use futures_util::future::try_join_all;
use remora_store::*;

use crate::support::*;

fn tool_entry(after: i64, page: Option<&str>, turn: Option<Millis>) -> Entry {
    let condition = Some(Condition {
        after: Position(after),
        unchanged_pages: Vec::from_iter(page.map(Touched::page)),
        turn,
    });
    let operation = Some("tool");
    with(Effects { condition, ..Effects::default() }, Entry { operation, ..entry(1, "tool") })
}

#[tokio::test]
async fn pods_that_start_together_agree_on_the_schema_and_leave_no_gaps() -> Result<()> {
    let place = Place::postgres().await;
    let pods = try_join_all((0..6).map(|_| place.open())).await?;
    append(&pods[0], [first_entry(1, "a"), first_entry(2, "b")]).await;
    let appends = pods.iter().zip([[1, 2], [2, 1]].into_iter().cycle());
    try_join_all(appends.map(|(pod, keys)| pod.append(commit(keys.map(|key| entry(key, "more"))))))
        .await?;

    assert_eq!(
        pods[0].heads(vec![DocumentKey(1), DocumentKey(3)]).await?,
        [(DocumentKey(1), Position(7))]
    );
    assert_eq!(contents(&pods[1], "b").await.len(), 7);
    Ok(())
}

#[tokio::test]
async fn a_commit_whose_answer_was_lost_is_looked_up() -> Result<()> {
    let place = Place::postgres().await;
    let (store, commit) = (
        place.open().await?,
        commit([first_entry(1, "a"), tool_entry(1, None, None), entry(2, "lost")]),
    );

    assert_eq!(store.append(commit.clone()).await?, store.append(commit).await?);
    assert_eq!(contents(&store, "a").await, ["first", "tool"]);
    Ok(())
}

#[tokio::test]
async fn a_tool_loses_to_another_tool_or_to_typing_on_its_page_and_then_gets_a_turn() -> Result<()>
{
    let place = Place::postgres().await;
    let (slow, fast) = (place.open().await?, place.open().await?);
    let lands = async |pod, entry| append(pod, [entry]).await[0].is_ok();
    append(&fast, [first_entry(1, "a"), entry(1, "typed")]).await;

    assert!(!lands(&slow, tool_entry(1, Some("p"), None)).await);
    assert!(lands(&fast, tool_entry(1, Some("other"), None)).await);
    assert!(!lands(&slow, tool_entry(2, None, Some(60_000))).await);
    assert!(!lands(&fast, tool_entry(3, None, Some(60_000))).await);
    assert!(lands(&fast, entry(1, "typed")).await);
    assert!(lands(&slow, tool_entry(3, None, None)).await);
    assert!(lands(&fast, tool_entry(5, None, None)).await);
    Ok(())
}

#[tokio::test]
async fn a_reader_who_is_behind_what_was_pruned_gets_the_checkpoint() -> Result<()> {
    let place = Place::postgres().await;
    let store = place.open().await?;
    append(&store, [first_entry(1, "a"), entry(1, "second"), entry(1, "third")]).await;
    store.checkpoint(DocumentKey(1), Position(3), "all".into()).await?;
    assert_eq!(contents_after(&store, "a", Position(1)).await, ["second", "third"]);

    store.prune(Millis::MAX, joined).await?;
    assert_eq!(contents_after(&store, "a", Position(1)).await, ["all"]);
    Ok(())
}
