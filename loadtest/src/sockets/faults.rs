//! What a crash loses, and what a reader who stalls does to a server.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::{try_join, try_join_all};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use yrs::Text;

use crate::editor::{Editor, LONGEST_WAIT, PAGE};
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::server::Server;

/// Types ten keys a second, kills the server, and tells how many of those that a second client had
/// seen are lost.
pub async fn crash(product: Product, seconds: u32) -> Result<String> {
    let mut server = Server::start(product).await?;
    let target = server.target(&server.create([">"]).await?, 0);
    let (mut typist, mut watcher) = try_join(Editor::join(&target), Editor::join(&target)).await?;
    let (text, start, keys) = (typist.texts(PAGE).remove(0), Instant::now(), 10 * seconds as usize);
    for key in 1..=keys {
        sleep_until(start + Duration::from_millis(100) * key as u32).await;
        typist.send(typist.edit(|txn| text.push(txn, "a"))).await?;
        typist.take_arrived().await?;
        while watcher.lines(PAGE)[0].len() <= key {
            timeout(LONGEST_WAIT, watcher.take_next()).await??;
        }
    }
    server.crash().await?;
    let kept = Editor::join(&target).await?.lines(PAGE).concat().matches('a').count();
    Ok(format!("{} of {keys}", keys - kept))
}

/// Five clients replace 16 KiB twenty times a second, while a sixth does not read.
pub async fn stalled(product: Product, seconds: u32) -> Result<String> {
    let server = Server::start(product).await?;
    let target = server.target(&server.create([">"; 5]).await?, 0);
    let (mut reader, start) = (Editor::join(&target).await?, Instant::now());
    let paste = async |seat: usize| {
        let (mut editor, mut times) = (Editor::join(&target).await?, Vec::new());
        let text = editor.texts(PAGE).remove(seat);
        for count in 0..20 * seconds {
            let message = editor.edit(|txn| {
                let length = text.len(txn);
                text.remove_range(txn, 1, length - 1);
                text.push(txn, &format!("{count:016}").repeat(1 << 10));
            });
            let since = Instant::now();
            editor.send(message).await?;
            timeout(LONGEST_WAIT, editor.sync()).await??;
            times.push(since.elapsed());
            timeout_at(start + Duration::from_millis(50) * (count + 1), editor.follow())
                .await
                .unwrap_or(Ok(()))?;
        }
        anyhow::Ok(times)
    };
    let before = server.usage()?;
    let mut times = try_join_all((0..5).map(paste)).await?.concat();
    let growth = server.usage()?.bytes.saturating_sub(before.bytes) >> 20;

    let expected = Editor::join(&target).await?.lines(PAGE);
    let fate = loop {
        match timeout(Duration::from_secs(2), reader.take_next()).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => break "closed",
            Err(_) if reader.lines(PAGE) == expected => break "gets all",
            Err(_) => break "misses edits",
        }
    };
    Ok(format!("{fate}, +{growth} MiB, {:.0} ms", milliseconds(quantile(&mut times, 0.5))))
}
