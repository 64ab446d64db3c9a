//! Typists and agents at work on three pods, while those, Redis and PostgreSQL are killed and paused.
//!
//! Each edit is a word that is written once. At the end every word that another client has seen, or
//! that a call was answered for, must be there, and no word twice.

mod workers;

use std::cell::Cell;
use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use futures_util::future::{join_all, try_join_all};
use sysinfo::Signal;
use tokio::time::{sleep, timeout};

use crate::agent::Agent;
use crate::editor::{Editor, LONGEST_WAIT, PAGE};
use crate::process::Process;
use crate::server::Server;
use workers::{Stage, Work};

const PODS: usize = 3;
const TYPISTS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 200)]
    faults: usize,
    /// Decides the order of the faults.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub async fn run(options: &Options) -> Result<()> {
    let mut server = Server::cluster(PODS).await?;
    let mut victims = Vec::from_iter(server.pods.drain(..).chain(server.services.drain(..)));
    let agents: Vec<_> = (0..PODS).map(|pod| Agent::new(&server, pod)).collect::<Result<_>>()?;
    let (stage, mut works) = (Cell::new(Stage::Working), Vec::new());
    // Editors that send their replica again would cover up a loss, so in one document none does.
    for resends in [false, true] {
        let document = server.create([">"; TYPISTS]).await?;
        works.push(Work {
            server: &server,
            agents: &agents,
            stage: &stage,
            document,
            resends,
            promised: Default::default(),
        });
    }

    let seats = || works.iter().flat_map(|work| (0..TYPISTS).map(move |seat| (work, seat)));
    let typing = join_all(seats().map(|(work, seat)| work.type_on(seat)));
    let writing = try_join_all(seats().map(|(work, seat)| work.write_on(seat)));
    let harming = async {
        let counts = harm(&mut victims, options).await?;
        stage.set(Stage::Resting);
        let resting = async {
            // Pods that started while PostgreSQL was away have ended again.
            loop {
                victims.iter_mut().try_for_each(Process::revive)?;
                sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::select! { failure = resting => failure, () = settle(&works) => anyhow::Ok(counts) }
    };
    let (counts, editors, written) =
        tokio::join!(async { (harming.await, stage.set(Stage::Done)).0 }, typing, writing);
    let ([kills, pauses, stops], _) = (counts?, written?);

    let mut editors = editors.into_iter();
    for work in &works {
        check(work, editors.by_ref().take(TYPISTS)).await?;
    }
    let promised: usize = works.iter().map(|work| work.promised.borrow().len()).sum();
    println!(
        "After {kills} kills, {pauses} pauses and {stops} orderly stops, all {promised} edits that were seen or answered are there once."
    );
    println!("Every replica converged with no further typing.");
    Ok(())
}

/// Returns how many faults of each kind there were. All victims are started or woken again.
async fn harm(victims: &mut [Process], options: &Options) -> Result<[usize; 3]> {
    let (mut random, mut counts, mut harmed) = (Rng::with_seed(options.seed), [0; 3], Vec::new());
    while counts.iter().sum::<usize>() < options.faults || !harmed.is_empty() {
        // Some pauses outlast what PostgreSQL lets a pod hold its locks for.
        sleep(Duration::from_millis(if random.u8(..20) == 0 { 2500 } else { random.u64(30..600) }))
            .await;
        let victim = random.usize(..victims.len());
        let is_due =
            counts.iter().sum::<usize>() < options.faults && random.usize(..=2 * harmed.len()) == 0;
        if is_due && !harmed.contains(&victim) {
            let kind = random.usize(..if victim < PODS { 3 } else { 2 });
            victims[victim].signal([Signal::Kill, Signal::Stop, Signal::Term][kind])?;
            counts[kind] += 1;
            harmed.push(victim);
        } else if !harmed.is_empty() {
            victims[harmed.remove(0)].signal(Signal::Continue)?;
        }
        victims
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| !harmed.contains(at))
            .try_for_each(|(_, it)| it.revive())?;
    }
    Ok(counts)
}

/// Waits until every pod answers, and then for as long as catching up may take.
async fn settle(works: &[Work<'_>]) {
    for (work, pod) in works.iter().flat_map(|work| (0..PODS).map(move |pod| (work, pod))) {
        while Editor::join(&work.server.target(&work.document, pod)).await.is_err() {
            sleep(Duration::from_millis(50)).await;
        }
    }
    sleep(Duration::from_secs(2)).await;
}

async fn check(work: &Work<'_>, live: impl Iterator<Item = Editor>) -> Result<()> {
    let stored = work.agents[0]
        .call("get_prose", serde_json::json!({ "docId": work.document, "format": "markdown" }))
        .await?;
    let words = Vec::from_iter(workers::words(crate::agent::text(&stored, "/pages/0/content")?));
    let distinct = HashSet::<&str>::from_iter(words.iter().copied());
    ensure!(distinct.len() == words.len(), "{} edits are doubled", words.len() - distinct.len());
    let lost = Vec::from_iter(
        work.promised.borrow().iter().filter(|word| !distinct.contains(word.as_str())).cloned(),
    );
    ensure!(lost.is_empty(), "these edits are lost: {lost:?}");

    let fresh = try_join_all(
        (0..PODS).map(async |pod| Editor::join(&work.server.target(&work.document, pod)).await),
    )
    .await?;
    for mut editor in live.chain(fresh) {
        while !workers::words(&editor.lines(PAGE).join(" ")).eq(words.iter().copied()) {
            timeout(LONGEST_WAIT, editor.take_next())
                .await
                .context("a replica does not converge")??;
        }
    }
    Ok(())
}
