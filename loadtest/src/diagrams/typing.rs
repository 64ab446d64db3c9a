//! Whether laying out a large graph holds up someone who types.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join;
use serde_json::{Value, json};
use yrs::Text;

use crate::agent::Agent;
use crate::editor::{Editor, PAGE};
use crate::figures::{milliseconds, quantile};
use crate::server::Server;

/// Prints how long a key takes to reach a second client while `graph` is laid out again and again.
pub async fn report(server: &Server, agent: &Agent, graph: Value, keys: usize) -> Result<()> {
    let (other, same) = (server.create([">"]).await?, server.create([">"]).await?);
    let lay_out = async || {
        let mut graph = graph.clone();
        graph["docId"] = json!(same);
        loop {
            graph["pageId"] =
                agent.call("add_canvas_page", json!({ "docId": same })).await?["id"].take();
            agent.send(agent.request("generate_diagram", graph.clone())?).await?;
        }
    };
    println!(
        "A key's p50 and p99 with no layout: {:.1?} ms.",
        type_keys(server, &other, keys).await?
    );
    for (place, document) in [("its", &same), ("another", &other)] {
        tokio::select! {
            times = type_keys(server, document, keys) => println!("While the largest graph is laid out in {place} document: {:.1?} ms.", times?),
            failed = lay_out() => return failed,
        }
    }
    Ok(())
}

async fn type_keys(server: &Server, document: &str, keys: usize) -> Result<[f64; 2]> {
    let target = server.target(document, 0);
    let (mut typist, mut watcher) = try_join(Editor::join(&target), Editor::join(&target)).await?;
    let (text, mut times) = (typist.texts(PAGE).remove(0), Vec::new());
    for _ in 0..keys {
        tokio::time::sleep(Duration::from_millis(10)).await;
        let (length, since) = (watcher.lines(PAGE)[0].len(), Instant::now());
        typist.send(typist.edit(|txn| text.push(txn, "a"))).await?;
        while watcher.lines(PAGE)[0].len() == length {
            watcher.take_next().await?;
        }
        times.push(since.elapsed());
        typist.take_arrived().await?;
    }
    Ok([0.5, 0.99].map(|share| milliseconds(quantile(&mut times, share))))
}
