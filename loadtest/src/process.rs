//! A process that the generator has started, with those that it starts in turn.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use core_affinity::CoreId;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System};
use tokio::net::TcpStream;

/// Read before anything is pinned. The first is the servers', and the last the generator's.
static CORES: LazyLock<Vec<CoreId>> =
    LazyLock::new(|| core_affinity::get_core_ids().unwrap_or_default());

pub fn pin_generator() {
    CORES.last().copied().map(core_affinity::set_for_current);
}

/// From below the range that the system hands out by itself, so that it stays free.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..30_000));
    ports.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()).unwrap_or_default()
}

/// What processes have used.
#[derive(Clone, Copy, Default)]
pub struct Use {
    /// So far, user and kernel.
    pub cpu: Duration,
    /// Resident now.
    pub bytes: u64,
}

impl Use {
    /// That of a process and its children.
    pub fn of(pid: u32) -> Result<Self> {
        let mut sum = Self::default();
        family(pid, |process| {
            sum.cpu += Duration::from_millis(process.accumulated_cpu_time());
            sum.bytes += process.memory();
        })?;
        Ok(sum)
    }
}

/// Visits a process, and then its children. PostgreSQL has one for each connection.
fn family(pid: u32, visit: impl FnMut(&sysinfo::Process)) -> Result<()> {
    let (pid, mut system) = (Pid::from_u32(pid), System::new()?);
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        false,
        ProcessRefreshKind::nothing().with_cpu().with_memory().without_tasks(),
    );
    let children = system
        .processes()
        .values()
        .filter(|it| it.parent() == Some(pid) && it.thread_kind().is_none());
    system
        .process(pid)
        .into_iter()
        .chain(children.filter(|_| pid.as_u32() != std::process::id()))
        .for_each(visit);
    Ok(())
}

pub struct Process {
    command: Command,
    child: Child,
    pub port: u16,
}

impl Process {
    /// Starts it on the servers' core, and waits until it listens.
    pub async fn start(mut command: Command, port: u16) -> Result<Self> {
        let mut process = Self { child: spawn(&mut command)?, command, port };
        process.listening().await.map(|()| process)
    }

    pub async fn listening(&mut self) -> Result<()> {
        while TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await.is_err() {
            if let Some(status) = self.child.try_wait()? {
                bail!(
                    "{} ended before it listened, with {status}",
                    self.command.get_program().display()
                );
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    pub fn usage(&self) -> Result<Use> {
        Use::of(self.child.id())
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        if self.is_running() {
            family(self.child.id(), |process| _ = process.kill_with(signal))
        } else {
            Ok(())
        }
    }

    /// With no warning.
    pub fn kill(&mut self) {
        _ = self.signal(Signal::Kill);
        _ = self.child.kill().and_then(|()| self.child.wait());
    }

    /// Starts it again if it has ended.
    pub fn revive(&mut self) -> Result<()> {
        if !self.is_running() {
            self.child = spawn(&mut self.command)?;
        }
        Ok(())
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    // A child inherits the core of the thread that starts it.
    CORES.first().copied().map(core_affinity::set_for_current);
    let child = command.spawn();
    pin_generator();
    child.with_context(|| format!("{} cannot be run", command.get_program().display()))
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
