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

/// Prints how long a key takes to reach a second client of the document in which `graph` is laid out.
pub async fn report(server: &Server, agent: &Agent, mut graph: Value, keys: usize) -> Result<()> {
    let document = server.create([">"]).await?;
    let target = server.target(&document, 0);
    let (mut typist, mut watcher) = try_join(Editor::join(&target), Editor::join(&target)).await?;
    let text = typist.texts(PAGE).remove(0);
    let mut type_keys = async || {
        let mut times = Vec::new();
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
        anyhow::Ok([0.5, 0.99].map(|share| milliseconds(quantile(&mut times, share))))
    };
    graph["docId"] = json!(document);
    let lay_out = async {
        loop {
            graph["pageId"] =
                agent.call("add_canvas_page", json!({ "docId": document })).await?["id"].take();
            agent.send(agent.request("generate_diagram", graph.clone())?).await?;
        }
    };
    let quiet = type_keys().await?;
    let busy = tokio::select! {
        times = type_keys() => times?,
        failed = lay_out => return failed,
    };
    println!(
        "A key's p50 and p99: {quiet:.1?} ms, and {busy:.1?} ms while the largest graph is laid out in its document."
    );
    Ok(())
}
