//! The typists and agents. Like clients behind a balancer, they go to any pod, and again on failure.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use tokio::time::{sleep, timeout};
use yrs::Text;

use crate::agent::Agent;
use crate::editor::{Editor, PAGE, update_message};
use crate::server::Server;

const PAUSE: Duration = Duration::from_millis(30);
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Working,
    /// Nothing new is written.
    Resting,
    Done,
}

/// One document, and what is known of it.
pub struct Work<'a> {
    pub server: &'a Server,
    pub agents: &'a [Agent],
    pub stage: &'a Cell<Stage>,
    pub document: String,
    /// Whether a typist keeps its replica when it reconnects.
    pub resends: bool,
    /// The words that were seen by another client, or answered for.
    pub promised: RefCell<HashSet<String>>,
}

/// The edits in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter(|word| word.starts_with(['t', 'a']))
}

impl Work<'_> {
    /// Returns its editor, which is still connected.
    pub async fn type_on(&self, seat: usize) -> Editor {
        let (mut count, mut kept) = (0, None);
        loop {
            sleep(PAUSE).await;
            let target = self.server.target(&self.document, fastrand::usize(..));
            let Ok(Ok(mut editor)) = timeout(PATIENCE, Editor::join(&target)).await else {
                continue;
            };
            let ended = self.type_in(&mut editor, seat, &mut count, kept.take()).await;
            let (own, lines) = (format!("t{seat}x"), editor.lines(PAGE).join(" "));
            self.promised
                .borrow_mut()
                .extend(words(&lines).filter(|word| !word.starts_with(&own)).map(Into::into));
            match ended {
                Ok(()) => return editor,
                Err(_) => kept = self.resends.then(|| editor.state()),
            }
        }
    }

    async fn type_in(
        &self,
        editor: &mut Editor,
        seat: usize,
        count: &mut usize,
        kept: Option<Vec<u8>>,
    ) -> Result<()> {
        if let Some(state) = kept {
            editor.apply(&state)?;
            editor.send(update_message(state)).await?;
        }
        let text = editor.texts(PAGE).swap_remove(seat);
        while self.stage.get() != Stage::Done {
            if self.stage.get() == Stage::Working {
                *count += 1;
                editor
                    .send(editor.edit(|txn| text.push(txn, &format!(" t{seat}x{count}"))))
                    .await?;
            }
            timeout(PAUSE, editor.follow()).await.unwrap_or(Ok(()))?;
        }
        Ok(())
    }

    /// Sends each write until it is answered, under one idempotency key.
    pub async fn write_on(&self, seat: usize) -> Result<()> {
        for count in (1..).take_while(|_| self.stage.get() == Stage::Working) {
            let word = format!("a{seat}x{count}");
            let call = json!({ "docId": self.document, "position": "end", "content": word, "idempotencyKey": format!("{}{word}", self.document) });
            loop {
                sleep(3 * PAUSE).await;
                match timeout(
                    PATIENCE,
                    self.agents[fastrand::usize(..self.agents.len())]
                        .call("insert_block", call.clone()),
                )
                .await
                {
                    Ok(Ok(_)) => break,
                    Ok(Err(error)) if is_final(&error.to_string()) => bail!(error),
                    _ => {}
                }
            }
            self.promised.borrow_mut().insert(word);
        }
        Ok(())
    }
}

fn is_final(error: &str) -> bool {
    error.contains("was refused")
        && !["STORE_UNAVAILABLE", "RESTARTING", "IDEMPOTENCY_CONFLICT"]
            .iter()
            .any(|it| error.contains(it))
}
