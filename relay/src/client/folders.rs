//! `relay import markdown`, `export` and `sync`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use remora_folder::markdown::{Mirror, Refused, Relay, Report, Unreachable};
use remora_store::Folder;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::{Client, Reply, Request};
use crate::progress::Progress;

const WATCH_EVERY: Duration = Duration::from_millis(700);

#[derive(clap::Args)]
pub struct Place {
    /// The directory of Markdown files.
    pub directory: PathBuf,
    /// The workspace's folder that it stands for. By default that is the top.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub folder: Folder,
}

#[derive(clap::Args)]
pub struct Sync {
    #[command(flatten)]
    place: Place,
    /// Go on until it is stopped.
    #[arg(long)]
    watch: bool,
    /// In a git repository, leave what is written uncommitted.
    #[arg(long)]
    no_commit: bool,
}

fn accepted(reply: Result<Reply>) -> Result<Reply> {
    let reply = reply.map_err(|error| Unreachable(error.to_string()))?;
    let text = |key| reply.json()[key].as_str().map(String::from);
    let message = || text("message").or_else(|| text("error")).unwrap_or_default();
    match reply.status.as_u16() {
        ..300 => Ok(reply),
        401 | 429 | 502..=504 => Err(Unreachable(message()).into()),
        _ => Err(Refused { code: text("code").unwrap_or_default(), message: message() }.into()),
    }
}

impl Relay for Client {
    async fn call(&self, name: &str, arguments: &Value, key: Option<&str>) -> Result<Value> {
        Ok(accepted(Client::call(self, name, arguments, key).await)?.json())
    }

    async fn upload(&self, hash: &str, media_type: &str, bytes: Bytes) -> Result<()> {
        let path = format!("/api/blobs/{hash}");
        if accepted(self.send(&Request { method: Method::HEAD, ..Request::get(&path) }).await)
            .is_ok()
        {
            return Ok(());
        }
        let mut request = Request::post(&path, bytes);
        request.headers.insert(CONTENT_TYPE, media_type.try_into()?);
        accepted(self.send(&request).await).map(drop)
    }

    async fn download(&self, hash: &str) -> Result<(String, Bytes)> {
        accepted(self.send(&Request::get(&format!("/api/blobs/{hash}"))).await)
            .map(|it| (it.media_type, it.body))
    }
}

/// Standard output may be an MCP client's.
fn conclude(Report { notes, failures, .. }: &Report) -> Result<()> {
    notes.iter().for_each(|note| eprintln!("{note}"));
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn create(directory: &Path) -> Result<()> {
    std::fs::create_dir_all(directory)
        .with_context(|| format!("{} cannot be created.", directory.display()))
}

pub async fn import(client: &Client, Place { directory, folder }: Place) -> Result<()> {
    let progress = Progress::new("Importing");
    let report = Mirror::new(client, &directory, folder, &|done, all| progress.set(done, all))?
        .import()
        .await?;
    println!("Imported {} files. {} had a document already.", report.created, report.known);
    conclude(&report)
}

pub async fn export(client: &Client, Place { directory, folder }: Place) -> Result<()> {
    create(&directory)?;
    let progress = Progress::new("Exporting");
    let report = Mirror::new(client, &directory, folder, &|done, all| progress.set(done, all))?
        .export()
        .await?;
    println!("Exported {} documents.", report.written);
    conclude(&report)
}

fn summary(Report { created, updated, written, .. }: &Report) -> String {
    format!("Created {created} documents, updated {updated}, and wrote {written} files.")
}

impl Sync {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (Place { directory, folder }, progress) = (self.place, Progress::new("Syncing"));
        create(&directory)?;
        let show = |done, all| progress.set(done, all);
        let mut mirror = Mirror::new(client, &directory, folder, &show)?;
        ensure!(
            mirror.keep_ledger(!self.no_commit)?,
            "Another process is syncing {}.",
            directory.display()
        );
        if self.watch {
            return watch(&mut mirror, std::future::pending()).await;
        }
        let report = mirror.sync().await?;
        println!("{}", summary(&report));
        conclude(&report)
    }
}

/// Does `work` with a directory kept in step: before, meanwhile and after. Of several such processes, one syncs.
pub async fn around(
    client: &Client,
    directory: &Path,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    let mut mirror = Mirror::new(client, directory, Folder::default(), &|_, _| {})?;
    pass(&mut mirror, &mut String::new()).await;
    let (done, is_done) = tokio::sync::oneshot::channel::<()>();
    let (worked, watched) = tokio::join!(
        async { (work.await, drop(done)).0 },
        watch(&mut mirror, async { _ = is_done.await })
    );
    worked.and(watched)
}

async fn watch(mirror: &mut Mirror<'_, Client>, end: impl Future<Output = ()>) -> Result<()> {
    let (mut end, mut last_fault) = (std::pin::pin!(end), String::new());
    loop {
        let is_last = tokio::time::timeout(WATCH_EVERY, &mut end).await.is_ok();
        pass(mirror, &mut last_fault).await;
        if is_last {
            return Ok(());
        }
    }
}

/// A fault that lasts is told once.
async fn pass(mirror: &mut Mirror<'_, Client>, last_fault: &mut String) {
    let attempt = async {
        let report =
            if mirror.keep_ledger(true)? { mirror.sync().await? } else { Report::default() };
        if report.created + report.updated + report.written > 0 {
            eprintln!("{}", summary(&report));
        }
        conclude(&report)
    };
    if let Some(fault) = attempt.await.err().map(|it| it.to_string()).filter(|it| it != last_fault)
    {
        eprintln!("{fault}");
        *last_fault = fault;
    }
}
