//! A hundred clients open one large document at once.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use yrs::StateVector;
use yrs::sync::protocol::MSG_SYNC_STEP_2;
use yrs::sync::{Message, SyncMessage};
use yrs::updates::encoder::Encode;

use crate::editor::{Editor, PAGE, blank};
use crate::link::Link;
use crate::sample;
use crate::server::Server;

const CLIENTS: usize = 100;
const BYTES: usize = 1_500_000;

/// The time until the last has the document, and the server's CPU for that.
pub async fn run(server: &Server) -> Result<[Duration; 2]> {
    let text = sample::markdown(2 * BYTES, 1);
    let paragraphs = Vec::from_iter(text[..BYTES].split("\n\n"));
    let name = server.create(paragraphs.iter().copied()).await?;
    // Someone has it open already, so that loading it is not what is timed.
    let _first = Editor::join(&server.target(&name, 0)).await?;

    let (before, start) = (server.usage()?, Instant::now());
    let join = async |client| {
        let mut editor =
            Editor { doc: blank(), link: Link::open(&server.target(&name, client)).await? };
        editor
            .send(Message::Sync(SyncMessage::SyncStep1(StateVector::default())).encode_v1())
            .await?;
        loop {
            if let (MSG_SYNC_STEP_2, state) = editor.receive().await? {
                // Keeping them all would time the generator's page faults.
                return anyhow::Ok((state.len(), (client == 0).then_some((editor, state))));
            }
        }
    };
    let joined = try_join_all((0..CLIENTS).map(join)).await?;
    let figures = [start.elapsed(), server.usage()?.cpu - before.cpu];
    for (length, witness) in &joined {
        let is_whole = |(editor, state): &(Editor, bytes::Bytes)| {
            editor.apply(state).is_ok() && editor.lines(PAGE) == paragraphs
        };
        ensure!(
            *length == joined[0].0 && witness.as_ref().is_none_or(is_whole),
            "a client got another document"
        );
    }
    Ok(figures)
}
