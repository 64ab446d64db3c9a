//! A relay inside a command, for when no other process holds the data directory.

use std::fs::File;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use actix_server::Server;
use anyhow::{Result, anyhow, ensure};
use tokio::sync::{Mutex, oneshot};

use crate::app::{App, Listener};
use crate::data_dir::{DataDir, Holder};
use crate::serve::{Door, listen};
use crate::settings::{Flags, Settings};

/// How long the directory may be between holders.
const HANDOVER: Duration = Duration::from_secs(40);
const POLL: Duration = Duration::from_millis(20);

/// The storage that the settings name.
pub struct Local {
    flags: Flags,
    /// With PostgreSQL there is none to hold, and a command is one more pod.
    directory: Option<Arc<DataDir>>,
    host: Mutex<Option<Host>>,
}

/// Dropping it stores what is under way, and lets go of the directory.
struct Host {
    holder: Holder,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Local {
    pub fn new(flags: &Flags) -> Result<Self> {
        let storage = Settings::load(flags)?.storage;
        let is_alone = storage.database_url.is_none();
        ensure!(
            !is_alone || flags.data_dir.is_some() || DataDir::existing(&storage.path).is_ok(),
            "There is no relay to call; name one with `relay link --url`, or pass --data-dir."
        );
        let directory =
            is_alone.then(|| DataDir::create(&storage.path).map(Arc::new)).transpose()?;
        Ok(Self { flags: flags.clone(), directory, host: Mutex::default() })
    }

    /// Whoever holds the directory now, which from here on is this process if nobody does.
    pub async fn holder(&self) -> Result<Holder> {
        let (mut host, since) = (self.host.lock().await, Instant::now());
        host.take_if(|it| it.running.as_ref().is_none_or(|(stop, _)| stop.is_closed()));
        loop {
            if let Some(host) = &*host {
                return Ok(host.holder.clone());
            }
            let lock = match &self.directory {
                None => Some(None),
                Some(directory) if directory.is_served()? => None,
                Some(directory) => {
                    directory.try_hold()?.map(|lock| Some((directory.clone(), lock)))
                }
            };
            if let Some(lock) = lock {
                *host = Some(Host::start(Settings::load(&self.flags)?, lock).await?);
            } else if let Some(holder) = self.directory.as_ref().and_then(|it| it.holder()) {
                return Ok(holder);
            } else {
                ensure!(
                    since.elapsed() < HANDOVER,
                    "Another process holds the data directory, and takes no calls."
                );
                tokio::time::sleep(POLL).await;
            }
        }
    }
}

impl Host {
    /// On a thread of its own, whose end is the end of all its tasks.
    async fn start(settings: Settings, lock: Option<(Arc<DataDir>, File)>) -> Result<Self> {
        let ((started, ready), (stop, mut stopped)) = (oneshot::channel(), oneshot::channel());
        let thread = std::thread::spawn(move || {
            actix::System::new().block_on(async {
                let directory = lock.as_ref().map(|(directory, _)| &**directory);
                let (app, server, holder) = match open(settings, directory).await {
                    Ok(opened) => opened,
                    Err(error) => return drop(started.send(Err(error))),
                };
                let (handle, _) = (server.handle(), actix::spawn(server));
                _ = started.send(Ok(holder));
                let is_wanted = || directory.is_some_and(|it| it.is_served().unwrap_or(false));
                while tokio::time::timeout(10 * POLL, &mut stopped).await.is_err() && !is_wanted() {
                }
                // Other commands' calls are cut short, and they repeat them.
                handle.stop(false).await;
                _ = tokio::time::timeout(HANDOVER / 4, app.services.registry.shutdown()).await;
                app.services.registry.stop();
                drop(stopped);
            });
        });
        let holder = ready.await.map_err(|_| anyhow!("The relay did not start."))??;
        Ok(Self { holder, running: Some((stop, thread)) })
    }
}

async fn open(
    settings: Settings,
    directory: Option<&DataDir>,
) -> Result<(Arc<App>, Server, Holder)> {
    let Door { port, holder } = Door::open()?;
    let access =
        remora_auth::Settings { command_token: Some(holder.secret.clone()), ..settings.access()? };
    let app = App::start(settings, access).await?;
    let server =
        listen(Server::build().workers(1).disable_signals(), port, Listener::for_agents(&app))?
            .run();
    directory.map(|it| it.announce(&holder)).transpose()?;
    Ok((app, server, holder))
}

impl Drop for Host {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
