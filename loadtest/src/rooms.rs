//! Many documents in which everyone types. An edit is one keystroke and one move of the cursor.
//!
//! The load is open-loop: each key has its time, whatever the server is doing. Keystrokes are made
//! before the run and applied after it, so that the generator is not what is measured.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};
use yrs::sync::awareness::AwarenessUpdateEntry;
use yrs::sync::{AwarenessUpdate, Message};
use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{ClientID, Text, Update, WriteTxn, XmlElementPrelim, XmlFragment, XmlTextPrelim};

use crate::editor::{Editor, LONGEST_WAIT};
use crate::figures::{milliseconds, quantile};
use crate::server::{Product, Server};

const PAGE: &str = "main";
const PROSE: &[u8] = b"The quick brown fox jumps over the lazy dog. ";

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 200)]
    documents: usize,
    /// In each document.
    #[arg(long, default_value_t = 5)]
    clients: usize,
    /// For each client.
    #[arg(long, default_value_t = 5)]
    keys_per_second: u32,
    #[arg(long, default_value_t = 20)]
    seconds: u32,
    /// How often to measure each server, in turns.
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Measure this y-sweet program too.
    #[arg(long, value_name = "PATH")]
    y_sweet: Option<PathBuf>,
}

pub async fn run(options: &Options) -> Result<()> {
    let y_sweet = options.y_sweet.as_ref().map(std::path::absolute).transpose()?;
    let products =
        Vec::from_iter([Product::remora()?].into_iter().chain(y_sweet.map(Product::YSweet)));
    println!("| Server | Edits | CPU per edit, µs | p50, ms | p99, ms | Generator's p99 lag, ms |");
    println!("|---|---|---|---|---|---|");
    for product in products.iter().cycle().take(options.runs * products.len()) {
        measure(product, options).await.context(product.name())?;
    }
    Ok(())
}

/// What all typists note down.
#[derive(Default)]
struct Tally {
    /// When each client sent each of its keys, by Yjs clock.
    sent: HashMap<ClientID, Vec<Instant>>,
    latencies: Vec<Duration>,
    /// How long after its time each key went.
    lags: Vec<Duration>,
}

async fn measure(product: &Product, options: &Options) -> Result<()> {
    let server = Server::start(product).await?;
    let urls =
        Vec::from_iter((0..options.documents).map(|n| server.socket_url(&format!("room{n}"))));
    let mut rooms = Vec::new();
    for url in &urls {
        rooms.push(open_room(url, options).await?);
    }

    let tally = RefCell::default();
    let (start, cpu_before) = (Instant::now(), server.cpu_time()?);
    let typing = rooms.iter_mut().flatten().map(|typist| typist.run(start, options, &tally));
    try_join_all(typing).await?;
    let cpu = server.cpu_time()? - cpu_before;

    for (url, room) in urls.iter().zip(&rooms) {
        let fresh = Editor::join(url).await?.lines(PAGE);
        for Typist { editor, received, .. } in room {
            received.iter().try_for_each(|update| editor.apply(update))?;
            ensure!(editor.lines(PAGE) == fresh, "a live replica differs from a fresh one");
        }
    }
    let Tally { mut latencies, mut lags, .. } = tally.into_inner();
    println!(
        "| {} | {} | {:.1} | {:.2} | {:.2} | {:.2} |",
        product.name(),
        lags.len(),
        cpu.as_secs_f64() * 1e6 / lags.len() as f64,
        milliseconds(quantile(&mut latencies, 0.5)),
        milliseconds(quantile(&mut latencies, 0.99)),
        milliseconds(quantile(&mut lags, 0.99)),
    );
    Ok(())
}

/// Makes a document with a paragraph for each typist.
async fn open_room(url: &str, options: &Options) -> Result<Vec<Typist>> {
    let mut author = Editor::join(url).await?;
    let paragraphs = author.edit(|txn| {
        let page = txn.get_or_insert_xml_fragment(format!("prose:{PAGE}"));
        for _ in 0..options.clients {
            let paragraph = page.push_back(txn, XmlElementPrelim::empty("paragraph"));
            paragraph.push_back(txn, XmlTextPrelim::new(""));
        }
    });
    author.send(paragraphs).await?;
    author.sync().await?;
    let typist = async |seat| Ok(Typist::new(Editor::join(url).await?, seat, options));
    try_join_all((0..options.clients).map(typist)).await
}

struct Typist {
    editor: Editor,
    /// Each key's update and awareness messages.
    keys: Vec<[Vec<u8>; 2]>,
    received: Vec<Vec<u8>>,
}

impl Typist {
    fn new(editor: Editor, seat: usize, options: &Options) -> Self {
        let (text, client) = (&editor.texts(PAGE)[seat], editor.doc.client_id());
        let key = |(clock, &letter): (u32, &u8)| {
            let update = editor.edit(|txn| text.push(txn, &char::from(letter).to_string()));
            let caret = json!({ "item": { "client": client.get(), "clock": clock }, "assoc": -1 });
            let user = json!({ "name": format!("Typist {seat}"), "color": "#4a90d9" });
            let state = json!({ "user": user, "cursor": { "anchor": caret, "head": caret } });
            let entry = AwarenessUpdateEntry { clock: clock + 1, json: state.to_string().into() };
            let cursor = AwarenessUpdate { clients: [(client, entry)].into() };
            [update, Message::Awareness(cursor).encode_v1()]
        };
        let clocks = 0..options.seconds * options.keys_per_second;
        let keys = clocks.zip(PROSE.iter().cycle()).map(key).collect();
        Self { editor, keys, received: Vec::new() }
    }

    /// Types every key, and returns once it has those of everyone else in the room.
    async fn run(
        &mut self,
        start: Instant,
        options: &Options,
        tally: &RefCell<Tally>,
    ) -> Result<()> {
        let client = self.editor.doc.client_id();
        let pause = Duration::from_secs(1) / options.keys_per_second;
        let mut due = start + pause.mul_f64(fastrand::f64());
        let deadline = start + Duration::from_secs(options.seconds.into()) + LONGEST_WAIT;
        let mut missing = self.keys.len() * (options.clients - 1);
        let mut keys = std::mem::take(&mut self.keys).into_iter();
        while keys.len() > 0 || missing > 0 {
            tokio::select! {
                () = sleep_until(due), if keys.len() > 0 => {
                    tally.borrow_mut().note_key(client, due);
                    for message in keys.next().into_iter().flatten() {
                        self.editor.send(message).await?;
                    }
                    due += pause;
                }
                update = timeout_at(deadline, self.editor.next_update()) => {
                    let update = update.with_context(|| format!("{missing} edits never came"))??;
                    missing = missing.saturating_sub(tally.borrow_mut().note_update(client, &update)?);
                    self.received.push(update);
                }
            }
        }
        Ok(())
    }
}

impl Tally {
    fn note_key(&mut self, client: ClientID, due: Instant) {
        self.sent.entry(client).or_default().push(Instant::now());
        self.lags.push(due.elapsed());
    }

    /// Returns how many keys of others an update delivers. Some servers echo a client's own.
    fn note_update(&mut self, receiver: ClientID, update: &[u8]) -> Result<usize> {
        let before = self.latencies.len();
        let insertions = Update::decode_v1(update)?.insertions(true);
        for (client, ranges) in insertions.iter().filter(|(client, _)| **client != receiver) {
            let Some(sent) = self.sent.get(client) else { continue };
            let clocks = ranges.iter().flat_map(Clone::clone);
            self.latencies.extend(clocks.map(|clock| sent[clock as usize].elapsed()));
        }
        Ok(self.latencies.len() - before)
    }
}
