//! Documents in which people type. An edit is one update and one move of the cursor.
//!
//! The load is open-loop: each key has its time, whatever the server is doing. Edits are made before
//! the run and applied after it, so that the generator is not what is measured.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use foldhash::HashMap;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::task::LocalSet;
use tokio::time::{Instant, sleep_until};
use yrs::sync::awareness::AwarenessUpdateEntry;
use yrs::sync::{AwarenessUpdate, Message};
use yrs::types::ToJson;
use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{ClientID, Map, Text, Transact, Update, any};

use crate::editor::{Editor, PAGE, as_sync};
use crate::figures::{milliseconds, quantile};
use crate::process::Use;
use crate::server::Server;

const PROSE: &[u8] = b"The quick brown fox jumps over the lazy dog. ";
const SHAPES: &str = "shapes:main";
/// In each document, this many clients keep what they get, and are compared with a fresh replica.
const WITNESSES: usize = 3;

#[derive(Clone, Copy)]
pub enum Edit {
    Key,
    Drag,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub documents: usize,
    /// In each document.
    pub clients: usize,
    /// Among those.
    pub typists: usize,
    pub per_second: f64,
    pub edit: Edit,
    pub seconds: f64,
    /// What has not come this long after the last edit is missing.
    pub patience: Duration,
}

/// Latencies are in milliseconds.
pub struct Outcome {
    pub edits: usize,
    pub deliveries: usize,
    pub missing: usize,
    pub p50: f64,
    pub p99: f64,
    pub cpu: Duration,
    /// What the server grew by, documents included, until everyone had joined.
    pub kib_per_connection: f64,
    pub is_generator_bound: bool,
}

impl Outcome {
    /// In microseconds.
    pub fn cpu_per(&self, count: usize) -> f64 {
        self.cpu.as_secs_f64() * 1e6 / count as f64
    }
}

impl Load {
    pub const ROOMS: Self = Self {
        documents: 200,
        clients: 5,
        typists: 5,
        per_second: 5.0,
        edit: Edit::Key,
        seconds: 5.0,
        patience: Duration::from_secs(20),
    };
    pub const HOT: Self =
        Self { documents: 1, clients: 200, typists: 50, per_second: 10.0, ..Self::ROOMS };
    pub const DRAG: Self =
        Self { documents: 50, typists: 1, per_second: 60.0, edit: Edit::Drag, ..Self::ROOMS };
    pub const IDLE: Self = Self { documents: 1000, typists: 0, seconds: 1.0, ..Self::ROOMS };

    fn edits_each(&self) -> usize {
        (self.seconds * self.per_second).round() as usize
    }

    pub async fn run(&self, server: &Server) -> Result<Outcome> {
        let at_rest = server.usage()?;
        let open = async |_| {
            let name = server.create(vec!["Typed: "; self.typists.max(1)]).await?;
            let join = async |seat| {
                Editor::join(&server.target(&name, seat))
                    .await
                    .map(|it| Client::new(it, seat, self))
            };
            anyhow::Ok((try_join_all((0..self.clients).map(join)).await?, name.clone()))
        };
        let rooms: Vec<_> =
            stream::iter(0..self.documents).map(open).buffered(8).try_collect().await?;
        let (clients, names): (Vec<_>, Vec<_>) = rooms.into_iter().unzip();

        let (tally, tasks) = (Rc::new(RefCell::new(Tally::default())), LocalSet::new());
        clients.iter().flatten().for_each(|client| tally.borrow_mut().expect(client));
        let (before, own_before, start) =
            (server.usage()?, Use::of(std::process::id())?, Instant::now());
        let typing = clients
            .into_iter()
            .flatten()
            .map(|it| tasks.spawn_local(it.run(*self, start, tally.clone())));
        let clients: Result<Vec<_>> =
            tasks.run_until(try_join_all(typing)).await?.into_iter().collect();
        let (clients, took) = (clients?, start.elapsed());
        let (cpu, own_cpu) =
            (server.usage()?.cpu - before.cpu, Use::of(std::process::id())?.cpu - own_before.cpu);

        let Tally { mut latencies, .. } = tally.take();
        let edits = self.documents * self.typists * self.edits_each();
        let missing = (edits * (self.clients - 1)).saturating_sub(latencies.len());
        for (room, name) in
            clients.chunks(self.clients).zip(&names).filter(|_| missing == 0 && edits > 0)
        {
            let fresh = content(&Editor::join(&server.target(name, 0)).await?);
            for Client { editor, received, .. } in room.iter().take(WITNESSES) {
                received.iter().flatten().try_for_each(|update| editor.apply(update))?;
                ensure!(content(editor) == fresh, "a live replica differs from a fresh one");
            }
        }
        let [p50, p99] = [0.5, 0.99].map(|share| milliseconds(quantile(&mut latencies, share)));
        Ok(Outcome {
            kib_per_connection: before.bytes.saturating_sub(at_rest.bytes) as f64
                / 1024.0
                / clients.len() as f64,
            is_generator_bound: own_cpu > took.mul_f64(0.9) && own_cpu > cpu,
            deliveries: latencies.len(),
            edits,
            missing,
            p50,
            p99,
            cpu,
        })
    }
}

fn content(editor: &Editor) -> (Vec<String>, yrs::Any) {
    let shapes = editor.doc.get_or_insert_map(SHAPES);
    (editor.lines(PAGE), shapes.to_json(&editor.doc.transact()))
}

/// What all clients note down.
#[derive(Default)]
struct Tally {
    /// When each client sent each of its edits, by Yjs clock.
    sent: HashMap<ClientID, Vec<Instant>>,
    /// The edits in each update that has been seen, so that none is decoded twice.
    decoded: HashMap<Bytes, Vec<(ClientID, u32)>>,
    latencies: Vec<Duration>,
}

impl Tally {
    fn expect(&mut self, client: &Client) {
        let id = client.editor.doc.client_id();
        self.sent.insert(id, Vec::with_capacity(client.edits.len()));
        let updates =
            client.edits.iter().filter_map(|[message, _]| as_sync(&message.clone().into()));
        self.decoded
            .extend(updates.zip(0..).map(|((_, update), clock)| (update, vec![(id, clock)])));
    }

    /// Returns how many edits of others an update delivers. Some servers merge, or echo a client's own.
    fn note(&mut self, receiver: ClientID, update: &[u8], now: Instant) -> Result<usize> {
        let Some(edits) = self.decoded.get(update) else {
            let insertions = Update::decode_v1(update)?.insertions(true);
            let edits = insertions.iter().flat_map(|(id, ranges)| {
                ranges.iter().flat_map(Clone::clone).map(|clock| (*id, clock))
            });
            self.decoded.insert(Bytes::copy_from_slice(update), edits.collect());
            return self.note(receiver, update, now);
        };
        let before = self.latencies.len();
        let sent = edits
            .iter()
            .filter(|(id, _)| *id != receiver)
            .filter_map(|(id, clock)| self.sent.get(id)?.get(*clock as usize));
        self.latencies.extend(sent.map(|sent| now - *sent));
        Ok(self.latencies.len() - before)
    }
}

struct Client {
    editor: Editor,
    /// Each edit's update and awareness messages.
    edits: Vec<[Vec<u8>; 2]>,
    /// `None` unless it is a witness.
    received: Option<Vec<Vec<u8>>>,
}

impl Client {
    fn new(editor: Editor, seat: usize, load: &Load) -> Self {
        let (texts, shapes, client) =
            (editor.texts(PAGE), editor.doc.get_or_insert_map(SHAPES), editor.doc.client_id());
        let edit = |(clock, &letter): (u32, &u8)| {
            let update = editor.edit(|txn| match load.edit {
                Edit::Key => texts[seat].push(txn, &char::from(letter).to_string()),
                Edit::Drag => {
                    let shape = any!({ "id": "a", "type": "rectangle", "x": (f64::from(clock) * 1.3), "y": 40, "width": 100, "height": 80, "fill": "#4a90d9" });
                    shapes.insert(txn, seat.to_string(), shape);
                }
            });
            let caret = json!({ "item": { "client": client.get(), "clock": clock }, "assoc": -1 });
            let state = format!(
                r##"{{"user":{{"name":"Typist {seat}","color":"#4a90d9"}},"cursor":{{"anchor":{caret},"head":{caret}}}}}"##
            );
            let cursor = AwarenessUpdate {
                clients: [(client, AwarenessUpdateEntry { clock: clock + 1, json: state.into() })]
                    .into(),
            };
            [update, Message::Awareness(cursor).encode_v1()]
        };
        let edits = (0..)
            .zip(PROSE.iter().cycle())
            .take(if seat < load.typists { load.edits_each() } else { 0 })
            .map(edit)
            .collect();
        Self { editor, edits, received: (seat < WITNESSES).then(Vec::new) }
    }

    /// Makes every edit, and returns once it has those of everyone else, or has run out of patience.
    async fn run(mut self, load: Load, start: Instant, tally: Rc<RefCell<Tally>>) -> Result<Self> {
        let (id, link) = (self.editor.doc.client_id(), &mut self.editor.link);
        let (pause, end) = (
            Duration::from_secs_f64(1.0 / load.per_second),
            start + Duration::from_secs_f64(load.seconds),
        );
        let mut missing = load.typists * load.edits_each() - self.edits.len();
        let (mut edits, mut due) =
            (self.edits.iter().peekable(), start + pause.mul_f64(fastrand::f64()));
        let last = if missing > 0 { end + load.patience } else { end };
        let mut timer =
            std::pin::pin!(sleep_until(if edits.peek().is_some() { due } else { last }));
        while edits.peek().is_some() || missing > 0 || load.typists == 0 {
            tokio::select! {
                biased;
                () = &mut timer => {
                    if edits.peek().is_none() {
                        break;
                    }
                    while let Some(messages) = edits.next_if(|_| due <= Instant::now()) {
                        messages.iter().for_each(|message| link.queue(message));
                        // Timers are a millisecond coarse. What an edit is later than that counts as latency.
                        tally.borrow_mut().sent.entry(id).or_default().push(Instant::now().min(due + Duration::from_millis(2)));
                        due += pause;
                    }
                    link.flush().await?;
                    timer.as_mut().reset(if edits.peek().is_some() { due } else { last });
                }
                filled = link.fill() => {
                    let (now, mut tally) = filled.map(|()| (Instant::now(), tally.borrow_mut()))?;
                    while let Some(message) = link.take()? {
                        if let Some((1.., update)) = as_sync(&message) {
                            missing = missing.saturating_sub(tally.note(id, &update, now)?);
                            self.received.iter_mut().for_each(|received| received.push(update.to_vec()));
                        }
                    }
                }
            }
        }
        Ok(self)
    }
}
