//! A server under test, with default settings and fresh data: one process, or a cluster.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::editor::{Editor, LONGEST_WAIT};
use crate::link::{Dialect, Target};
use crate::peers;
use crate::process::{Process, Use, free_port};
use crate::product::{Product, relay};

pub struct Server {
    pub product: Product,
    pub token: String,
    /// One for each pod that clients use.
    pub origins: Vec<String>,
    pub pods: Vec<Process>,
    /// PostgreSQL and Redis, in a cluster.
    pub services: Vec<Process>,
    _directories: Vec<TempDir>,
}

fn create_token(mut relay: Command) -> Result<String> {
    let made = relay
        .args(["token", "create", "--name", "load"])
        .output()
        .context("relay cannot be run")?;
    ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    Ok(String::from_utf8(made.stdout)?.trim().to_owned())
}

async fn quietly(mut command: Command, port: u16) -> Result<Process> {
    command.stdout(Stdio::null());
    if std::env::var_os("RUST_LOG").is_none() {
        command.stderr(Stdio::null());
    }
    Process::start(command, port).await
}

impl Server {
    fn new(
        product: Product,
        token: String,
        pods: Vec<Process>,
        services: Vec<Process>,
        _directories: Vec<TempDir>,
    ) -> Self {
        let origins = pods.iter().map(|pod| format!("http://127.0.0.1:{}", pod.port)).collect();
        Self { product, token, origins, pods, services, _directories }
    }

    pub async fn start(product: Product) -> Result<Self> {
        let (directory, port) = (TempDir::new()?, free_port());
        let token =
            if product.is_peer() { String::new() } else { create_token(relay(directory.path())?)? };
        let pod = quietly(product.command(directory.path(), port)?, port).await?;
        Ok(Self::new(product, token, vec![pod], Vec::new(), vec![directory]))
    }

    /// Pods on a new PostgreSQL and Redis.
    pub async fn cluster(count: usize) -> Result<Self> {
        let (directories, mut services, mut pods) =
            ([TempDir::new()?, TempDir::new()?], Vec::new(), Vec::new());
        for name in ["postgres", "redis"] {
            let (mut command, port) =
                (Command::new(peers::path("../../scripts/service.sh")), free_port());
            command.arg(name).arg(directories[0].path()).arg(port.to_string());
            services.push(quietly(command, port).await?);
        }
        let pod = || {
            let mut command = relay(directories[1].path())?;
            command.env(
                "RELAY_DATABASE_URL",
                format!("postgres://remora@127.0.0.1:{}/postgres", services[0].port),
            );
            command.env("RELAY_REDIS_URL", format!("redis://127.0.0.1:{}", services[1].port));
            command.env("RELAY_STORAGE_BACKEND", "filesystem").env("RELAY_DRAIN_SECS", "0");
            anyhow::Ok(command)
        };
        // PostgreSQL listens a moment before it lets anyone in.
        let (since, mut token) = (std::time::Instant::now(), create_token(pod()?));
        while token.is_err() && since.elapsed() < LONGEST_WAIT {
            tokio::time::sleep(Duration::from_millis(50)).await;
            token = create_token(pod()?);
        }
        for port in std::iter::repeat_with(free_port).take(count) {
            let mut command = pod()?;
            command.args(["--port", &port.to_string()]);
            pods.push(quietly(command, port).await?);
        }
        Ok(Self::new(Product::Remora, token?, pods, services, directories.into()))
    }

    /// A deployment that is running already.
    pub fn at(origin: &str, token: String, product: Product) -> Self {
        let origins = vec![
            origin
                .trim_end_matches('/')
                .replacen("ws://", "http://", 1)
                .replacen("wss://", "https://", 1),
        ];
        Self { origins, ..Self::new(product, token, Vec::new(), Vec::new(), Vec::new()) }
    }

    /// Kills it with no warning, and starts it again on the same data.
    pub async fn crash(&mut self) -> Result<()> {
        for pod in &mut self.pods {
            pod.kill();
            pod.revive()?;
            pod.listening().await?;
        }
        Ok(())
    }

    /// Clients are dealt out to the pods by their number.
    pub fn target(&self, document: &str, client: usize) -> Target {
        self.target_in(self.product.dialect(), document, client)
    }

    fn target_in(&self, dialect: Dialect, document: &str, client: usize) -> Target {
        let url = self.origins[client % self.origins.len()].clone()
            + &self.product.path(dialect, document, &self.token);
        Target { url, dialect, document: document.into(), token: self.token.clone() }
    }

    /// Makes a document with these paragraphs, and returns its name.
    pub async fn create(
        &self,
        paragraphs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<String> {
        let name = format!("loadtest-{:x}", fastrand::u64(..));
        // DocuShark's dialect joins only what exists.
        let dialect = Some(self.product.dialect())
            .filter(|it| *it != Dialect::DocuShark)
            .unwrap_or(Dialect::YWebsocket);
        Editor::create(&self.target_in(dialect, &name, 0), paragraphs).await.map(|()| name)
    }

    /// That of all its pods.
    pub fn usage(&self) -> Result<Use> {
        let add = |sum: Use, pod: &Process| {
            pod.usage().map(|it| Use { cpu: sum.cpu + it.cpu, bytes: sum.bytes + it.bytes })
        };
        self.pods.iter().try_fold(Use::default(), add)
    }
}
