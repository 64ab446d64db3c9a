//! A document with a long history, beside a new one with the same Yjs state.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use yrs::Text;

use crate::editor::{Editor, PAGE, update_message};
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::server::Server;

const PARAGRAPHS: usize = 500;
/// How many keys are typed in one place before the caret moves.
const BURST: usize = 50;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1_000_000)]
    edits: usize,
}

pub async fn run(Options { edits }: &Options) -> Result<()> {
    let mut server = Server::start(Product::Remora).await?;
    let [old, new] =
        [server.create([">"; PARAGRAPHS]).await?, "new".into()].map(|name| server.target(&name, 0));
    let mut typist = Editor::join(&old).await?;
    let (texts, mut random) = (typist.texts(PAGE), fastrand::Rng::with_seed(1));
    for tenth in 1..=10 {
        let before = server.usage()?.cpu;
        for burst in 0..edits / 10 / BURST {
            let text = &texts[random.usize(..PARAGRAPHS)];
            for key in 0..BURST {
                let message = typist.edit(|txn| match text.len(txn) {
                    length if key % 20 == 19 => text.remove_range(txn, length - 1, 1),
                    length => text.insert(txn, length, &random.lowercase().to_string()),
                });
                typist.link.queue(&message);
            }
            // Not a sync, whose answer lists every deletion so far, and which typing does not need.
            if burst % 10 == 0 {
                typist.stored().await?;
            }
        }
        typist.stored().await?;
        if tenth == 1 || tenth == 10 {
            println!(
                "Tenth {tenth} of the edits: {:.1} µs of CPU each.",
                (server.usage()?.cpu - before).as_secs_f64() * 1e7 / *edits as f64
            );
        }
    }
    let mut twin = Editor::join(&new).await?;
    twin.send(update_message(typist.state())).await?;
    twin.sync().await?;

    let mut times: [Vec<Duration>; 2] = Default::default();
    for _ in 0..5 {
        for (target, times) in [&old, &new].into_iter().zip(&mut times) {
            server.crash().await?;
            let since = Instant::now();
            let editor = Editor::join(target).await?;
            times.push(since.elapsed());
            ensure!(editor.lines(PAGE) == typist.lines(PAGE), "the text differs after a restart");
        }
    }
    let [old, new] = times.map(|mut it| milliseconds(quantile(&mut it, 0.5)));
    println!(
        "Opening it after a crash takes {old:.0} ms, and a new one with its {} KB of state {new:.0} ms.",
        typist.state().len() / 1000
    );
    Ok(())
}
