//! A server under test: its own process on its own core, with default settings and fresh data.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use core_affinity::CoreId;
use sysinfo::{Pid, ProcessesToUpdate, System};
use tempfile::TempDir;
use tokio::net::TcpStream;

/// Read before anything is pinned. The first is the server's, and the last the generator's.
static CORES: LazyLock<Vec<CoreId>> =
    LazyLock::new(|| core_affinity::get_core_ids().unwrap_or_default());

pub fn pin_generator() {
    CORES.last().copied().map(core_affinity::set_for_current);
}

/// What can be measured, and where its program is.
#[derive(Clone)]
pub enum Product {
    Remora(PathBuf),
    YSweet(PathBuf),
}

impl Product {
    /// The `relay` that was built with this program.
    pub fn remora() -> Result<Self> {
        Ok(Self::Remora(std::env::current_exe()?.with_file_name("relay")))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Remora(_) => "Remora",
            Self::YSweet(_) => "y-sweet",
        }
    }

    fn command(&self, directory: &Path, [port, mcp_port]: [u16; 2]) -> Command {
        let (Self::Remora(program) | Self::YSweet(program)) = self;
        let mut command = Command::new(program);
        command.current_dir(directory).env("RUST_LOG", "error").stdout(Stdio::null());
        command.args(["serve", "--port", &port.to_string()]);
        match self {
            Self::Remora(_) => command.env("RELAY_MCP_PORT", mcp_port.to_string()),
            Self::YSweet(_) => command.args(["data", "--host", "127.0.0.1", "--prod"]),
        };
        command
    }

    fn token(&self, directory: &Path) -> Result<String> {
        let Self::Remora(program) = self else { return Ok(String::new()) };
        let mut create = Command::new(program);
        let made = create.args(["token", "create", "--name", "load"]).current_dir(directory);
        let made = made.output().with_context(|| format!("{} cannot be run", program.display()))?;
        ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        Ok(String::from_utf8(made.stdout)?.trim().to_owned())
    }
}

pub struct Server {
    pub token: String,
    product: Product,
    process: Process,
    ports: [u16; 2],
    directory: TempDir,
}

impl Server {
    pub async fn start(product: &Product) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let free = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let ports = [free()?, free()?].map(|it| it.local_addr().map_or(0, |it| it.port()));
        let token = product.token(directory.path())?;
        let process = Process::start(product.command(directory.path(), ports), ports[0]).await?;
        Ok(Self { token, product: product.clone(), process, ports, directory })
    }

    /// Kills it with no warning, and starts it again on the same data.
    pub async fn crash(&mut self) -> Result<()> {
        self.process.kill();
        let command = self.product.command(self.directory.path(), self.ports);
        self.process = Process::start(command, self.ports[0]).await?;
        Ok(())
    }

    pub fn socket_url(&self, document: &str) -> String {
        let origin = format!("ws://127.0.0.1:{}", self.ports[0]);
        match self.product {
            Product::Remora(_) => format!("{origin}/ws/{document}?token={}", self.token),
            Product::YSweet(_) => format!("{origin}/d/{document}/ws/{document}"),
        }
    }

    pub fn mcp_url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.ports[1])
    }

    /// The whole process's time so far, user and kernel.
    pub fn cpu_time(&self) -> Result<Duration> {
        let (pid, mut system) = (Pid::from_u32(self.process.0.id()), System::new()?);
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
        let process = system.process(pid).context("the server has exited")?;
        Ok(Duration::from_millis(process.accumulated_cpu_time()))
    }
}

struct Process(Child);

impl Process {
    async fn start(mut command: Command, port: u16) -> Result<Self> {
        // A child inherits the core of the thread that starts it.
        CORES.first().copied().map(core_affinity::set_for_current);
        let child = command.spawn();
        pin_generator();
        let program = command.get_program().display();
        let mut process = Self(child.with_context(|| format!("{program} cannot be run"))?);
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_err() {
            if let Some(status) = process.0.try_wait()? {
                bail!("{program} ended before it listened, with {status}");
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(process)
    }

    fn kill(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
