//! Replays a recorded editing trace into one block, while an agent edits the paragraphs around it.

use std::cell::Cell;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use futures_util::future::try_join;
use serde::Deserialize;
use serde_json::json;
use yrs::Text;

use crate::agent::{Agent, text};
use crate::editor::{Editor, LONGEST_WAIT};
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::server::Server;

/// The agent's paragraphs. The typist's block is in their middle.
const NOTES: usize = 10;

/// The typist reads what has come after this many transactions.
const BURST: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// A gzipped sequential trace, in the format of github.com/josephg/editing-traces.
    file: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    start_content: String,
    end_content: String,
    txns: Vec<Transaction>,
}

#[derive(Deserialize)]
struct Transaction {
    /// A position, how much to delete there, and what to insert. Counted in code points.
    patches: Vec<(usize, usize, String)>,
}

impl Trace {
    fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_reader(BufReader::new(GzDecoder::new(File::open(path)?)))?)
    }
}

pub async fn run(Options { file }: &Options) -> Result<()> {
    let trace = Trace::read(file).with_context(|| format!("{} is not a trace", file.display()))?;
    let mut server = Server::start(Product::Remora).await?;
    let agent = Agent::new(&server, 0)?;
    let mut notes = Vec::from_iter((0..NOTES).map(|number| format!("Note {number}:")));
    let page_with = |notes: &[String], middle: &str| {
        [&notes[..NOTES / 2], &[middle.to_owned()], &notes[NOTES / 2..]].concat()
    };
    let content = page_with(&notes, "```\n.\n```").join("\n\n");
    let created = agent.call("create_document", json!({ "content": content })).await?;
    let (id, page) = (text(&created, "/id")?, text(&created, "/prosePageId")?);
    let target = server.target(id, 0);
    let (mut typist, mut watcher) = (Editor::join(&target).await?, Editor::join(&target).await?);

    let (start, is_typing, mut call_times) = (Instant::now(), Cell::new(true), Vec::new());
    let typing = async { replay(&trace, &mut typist, page).await.map(|()| is_typing.set(false)) };
    let editing = async {
        while is_typing.get() {
            let (count, since) = (call_times.len(), Instant::now());
            let note = &mut notes[count % NOTES];
            let old = std::mem::replace(note, format!("{note} edit{count}"));
            edit(&agent, id, &old, note, count.is_multiple_of(3)).await?;
            call_times.push(since.elapsed());
        }
        anyhow::Ok(())
    };
    tokio::select! {
        done = try_join(typing, editing) => done.map(drop)?,
        Err(error) = watcher.follow() => return Err(error),
    }
    let took = start.elapsed();

    let expected = page_with(&notes, &trace.end_content);
    for editor in [&mut typist, &mut watcher] {
        while editor.lines(page) != expected {
            tokio::time::timeout(LONGEST_WAIT, editor.take_next())
                .await
                .context("a live client ended with other text")??;
        }
    }
    ensure!(Editor::join(&target).await?.lines(page) == expected, "a new client got other text");
    server.crash().await?;
    ensure!(
        Editor::join(&target).await?.lines(page) == expected,
        "the text differs after a restart"
    );

    println!(
        "{} transactions and {} agent edits in {took:.1?} (an edit took {:.1} ms at the median).",
        trace.txns.len(),
        call_times.len(),
        milliseconds(quantile(&mut call_times, 0.5)),
    );
    println!("Every client has the recorded text and every agent edit, also after a kill -9.");
    Ok(())
}

async fn replay(trace: &Trace, typist: &mut Editor, page: &str) -> Result<()> {
    let block = typist.texts(page).swap_remove(NOTES / 2);
    let start = Transaction { patches: vec![(0, 1, trace.start_content.clone())] };
    // The block's text, to turn code points into the UTF-16 units that Yjs counts.
    let mut chars = vec!['.'];
    let units = |chars: &[char]| chars.iter().map(|c| c.len_utf16() as u32).sum::<u32>();
    for (count, Transaction { patches }) in [&start].into_iter().chain(&trace.txns).enumerate() {
        let mut is_sound = true;
        let message = typist.edit(|txn| {
            for (at, deleted, inserted) in patches {
                let Some(gone) = chars.get(*at..at.saturating_add(*deleted)) else {
                    return is_sound = false;
                };
                let offset = units(&chars[..*at]);
                block.remove_range(txn, offset, units(gone));
                block.insert(txn, offset, inserted);
                chars.splice(*at..at + deleted, inserted.chars());
            }
        });
        ensure!(is_sound, "transaction {count} of the trace reaches past the end of its text");
        typist.send(message).await?;
        if count % BURST == 0 {
            typist.take_arrived().await?;
        }
    }
    typist.sync().await
}

/// Changes one paragraph: by its text, or by writing back a whole page that is already out of date.
async fn edit(agent: &Agent, id: &str, old: &str, new: &str, is_whole_page: bool) -> Result<()> {
    let arguments = if is_whole_page {
        let read = agent.call("get_prose", json!({ "docId": id })).await?;
        let html = text(&read, "/pages/0/content")?;
        let content = html.replace(&format!(">{old}</p>"), &format!(">{new}</p>"));
        json!({ "docId": id, "content": content, "format": "html" })
    } else {
        json!({ "docId": id, "anchor": old, "content": new })
    };
    agent.call("set_prose", arguments).await.map(drop)
}
