//! Callers' bases between the actor and the store.
//!
//! One process keeps them in memory and saves them behind the calls. Among pods the store decides
//! their order, so each call reads what is new there, and saves its own before it answers.

use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use remora_protocol::Refusal;
use remora_store::{Database, DocumentKey, Level, now};
use tokio::task::spawn_blocking;

use super::DocumentActor;
use super::run::internal;
use crate::bases::{Memory, SavedBlocks, Seen, Unsaved};
use crate::{Denied, Need, Request};

/// Bases wait this long to be saved, so that a burst of calls saves few.
const SAVE_DELAY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct State {
    pub memory: Memory,
    blocks: Arc<SavedBlocks>,
    pub is_saving: bool,
}

async fn save(
    store: Arc<Database>,
    key: DocumentKey,
    blocks: Arc<SavedBlocks>,
    unsaved: Vec<Unsaved>,
) {
    let (own, at) = (blocks.clone(), now());
    let Ok((rows, new)) = spawn_blocking(move || own.encode(&unsaved, at)).await else { return };
    if store.save_bases(key, rows).await.map_err(Denied::from_store).is_ok() {
        blocks.confirm(new, at);
    }
}

impl DocumentActor {
    /// Reads the caller's stored bases, if the call needs them.
    pub(super) fn recall(
        &self,
        Request { principal, need, .. }: &Request,
    ) -> ResponseActFuture<Self, Result<(), Refusal>> {
        let (user, store, blocks) =
            (principal.user().clone(), self.shared.store.clone(), self.bases.blocks.clone());
        let after = self.bases.memory.recalled(&user);
        let is_needed =
            store.is_shared() || (after.is_none() && *need != Need::Existing(Level::View));
        let Some(key) = self.record.as_ref().map(|record| record.key).filter(|_| is_needed) else {
            return Box::pin(fut::ready(Ok(())));
        };
        let caller = user.clone();
        let recalling = async move {
            let bases =
                store.bases(key, &caller, after.unwrap_or(0)).await.map_err(Denied::from_store)?;
            let Some(last) = bases.last().map(|(number, _)| *number) else {
                return Ok((after.unwrap_or(0), Vec::new()));
            };
            let mut decoder = blocks.decoder(bases.into_iter().map(|(_, base)| base).collect());
            let missing = decoder.missing();
            let rows = if missing.is_empty() {
                Vec::new()
            } else {
                store.base_blocks(key, missing).await.map_err(Denied::from_store)?
            };
            spawn_blocking(move || (last, decoder.finish(&rows, &blocks))).await.map_err(internal)
        };
        Box::pin(recalling.into_actor(self).map(move |recalled, actor, _| {
            recalled.map(|(last, stored)| actor.bases.memory.recall(&user, last, stored))
        }))
    }

    /// Records what an answer tells its caller, and then runs `answer`.
    pub(super) fn remember(
        &mut self,
        user: &str,
        seen: Vec<(String, Seen)>,
        ctx: &mut Context<Self>,
        answer: impl FnOnce() + 'static,
    ) {
        let Some(key) = self.record.as_ref().map(|record| record.key) else { return answer() };
        if !self.shared.store.is_shared() {
            seen.into_iter().for_each(|(page, seen)| self.bases.memory.add(user, page, seen));
            self.save_soon(key, ctx);
            return answer();
        }
        let (mut histories, store, blocks) =
            (self.bases.memory.of(user), self.shared.store.clone(), self.bases.blocks.clone());
        let news = seen
            .into_iter()
            .filter(|(page, seen)| histories.entry(page.clone()).or_default().add(seen.clone()));
        let unsaved =
            Vec::from_iter(news.map(|(page, seen)| Unsaved { caller: user.into(), page, seen }));
        if unsaved.is_empty() {
            return answer();
        }
        // On its own, so that it also ends if the actor stops.
        actix::spawn(async move {
            save(store, key, blocks, unsaved).await;
            answer();
        });
    }

    fn save_soon(&mut self, key: DocumentKey, ctx: &mut Context<Self>) {
        if !self.bases.memory.has_unsaved() || std::mem::replace(&mut self.bases.is_saving, true) {
            return;
        }
        ctx.run_later(SAVE_DELAY, move |actor, ctx| {
            let saving = save(
                actor.shared.store.clone(),
                key,
                actor.bases.blocks.clone(),
                actor.bases.memory.take_unsaved(),
            );
            ctx.spawn(saving.into_actor(actor).map(move |(), actor, ctx| {
                actor.bases.is_saving = false;
                actor.save_soon(key, ctx);
                actor.stop_if_closed(ctx);
            }));
        });
    }
}
