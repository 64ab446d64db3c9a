//! Agents that each write one block of their own document, as fast as they are answered.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::agent::{Agent, text};
use crate::editor::Editor;
use crate::product::Product;
use crate::sample;
use crate::server::Server;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 16)]
    agents: usize,
    #[arg(long, default_value_t = 5.0)]
    seconds: f64,
}

pub async fn run(options: &Options) -> Result<()> {
    let server = Server::start(Product::Remora).await?;
    let (agent, period) = (Agent::new(&server, 0)?, Duration::from_secs_f64(options.seconds));
    let content = sample::markdown(10_000, 1) + "<p id=\"own\">Take 0</p>";
    for has_editor in [false, true] {
        let start = Instant::now();
        let work = async |_| {
            let created = agent.call("create_document", json!({ "content": content })).await?;
            let (id, page) = (text(&created, "/id")?, text(&created, "/prosePageId")?);
            let mut editor =
                if has_editor { Some(Editor::join(&server.target(id, 0)).await?) } else { None };
            let mut writes = 0;
            while start.elapsed() < period {
                writes += 1;
                agent
                    .call(
                        "set_prose",
                        json!({ "docId": id, "id": "own", "content": format!("Take {writes}") }),
                    )
                    .await?;
                if let Some(editor) = &mut editor {
                    editor.take_next().await?;
                }
            }
            let lines = editor.unwrap_or(Editor::join(&server.target(id, 0)).await?).lines(page);
            ensure!(
                lines.last() == Some(&format!("Take {writes}")),
                "a document lacks its last write"
            );
            Ok(writes)
        };
        let writes: u32 = try_join_all((0..options.agents).map(work)).await?.into_iter().sum();
        println!(
            "{:.0} stored writes a second, {} editors.",
            f64::from(writes) / options.seconds,
            if has_editor { "with" } else { "without" }
        );
    }
    Ok(())
}
