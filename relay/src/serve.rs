//! `relay serve`: opens everything, listens, and on a signal finishes what is in flight.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_http::HttpService;
use actix_server::{Server, ServerBuilder};
use actix_service::{fn_service, map_config};
use actix_web::dev::AppConfig;
use anyhow::{Result, anyhow, ensure};
use remora_auth::Invitation;
use tokio::net::TcpSocket;
use tokio::signal::unix::{SignalKind, signal};

use crate::app::{App, Listener};
use crate::banner::Banner;
use crate::data_dir::{DataDir, Holder};
use crate::settings::{Expose, NetworkMode, Settings};
use crate::{http, socket};

const BACKLOG: u32 = 8192;
const FEW_DESCRIPTORS: u64 = 16_384;

/// How long each of the two steps of stopping may take: answering requests, then storing edits.
const GRACE: Duration = Duration::from_secs(10);
const GOODBYES: Duration = Duration::from_secs(1);

pub async fn run(mut settings: Settings) -> Result<()> {
    let data_dir = || DataDir::create(&settings.storage.path);
    let is_alone = settings.storage.database_url.is_none();
    let _locks = if is_alone { Some(data_dir()?.hold_to_serve().await?) } else { None };
    raise_descriptor_limit();
    let is_loopback = settings.server.network_mode == NetworkMode::Localhost;
    let interface = if is_loopback { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
    let main_port = bind(interface, settings.server.port, "server.port")?;
    let is_mcp_local = settings.mcp.enabled && settings.mcp.expose == Expose::Local;
    let mcp_port = is_mcp_local
        .then(|| bind(Ipv4Addr::LOCALHOST, settings.mcp.port, "mcp.port"))
        .transpose()?;

    let static_token = is_mcp_local
        .then(|| {
            data_dir()
                .and_then(|it| Ok((it.static_token(remora_auth::secret)?, it.static_token_path())))
        })
        .transpose()?;
    // The system may have chosen them.
    settings.server.port = main_port.local_addr()?.port();
    if let Some(port) = &mcp_port {
        settings.mcp.port = port.local_addr()?.port();
    }
    let door = is_alone.then(Door::open).transpose()?;
    let access = remora_auth::Settings {
        static_token: static_token.as_ref().map(|it| it.0.clone()),
        command_token: door.as_ref().map(|it| it.holder.secret.clone()),
        ..settings.access()?
    };
    let app = App::start(settings, access).await?;
    let authority = &app.authority;
    let mut founding_link = None;
    if app.settings.auth.issuer.is_none() && !authority.store.has_accounts().await? {
        founding_link = Some(authority.invite(Invitation::Founding).await?);
    }
    let banner = Banner {
        settings: &app.settings,
        origin: app.authority.settings.issuer(),
        main: main_port.local_addr()?,
        mcp: mcp_port.as_ref().map(TcpListener::local_addr).transpose()?,
        static_token,
        founding_link,
    };
    let serves_agents = app.settings.mcp.enabled && !is_mcp_local;
    let main = Listener { app: app.clone(), is_loopback, serves_editors: true, serves_agents };
    let mut server = Server::build()
        .shutdown_signal(drained(app.clone())?)
        .shutdown_timeout(GRACE.as_secs())
        .max_concurrent_connections(usize::MAX);
    server = listen(server, main_port, main)?;
    if let Some(port) = mcp_port {
        server = listen(server, port, Listener::for_agents(&app))?;
    }
    if let Some(Door { port, holder }) = door {
        server = listen(server, port, Listener::for_agents(&app))?;
        DataDir::create(&app.settings.storage.path)?.announce(&holder)?;
    }
    print!("{banner}");
    server.run().await?;

    let is_stored = tokio::time::timeout(GRACE, app.services.registry.shutdown()).await.is_ok();
    ensure!(is_stored, "Storage did not answer in time; editors will send their last edits again.");
    let since = Instant::now();
    while app.open_sockets() > 0 && since.elapsed() < GOODBYES {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}

/// The loopback port through which commands call.
pub struct Door {
    pub port: TcpListener,
    pub holder: Holder,
}

impl Door {
    pub fn open() -> Result<Self> {
        let port = bind(Ipv4Addr::LOCALHOST, 0, "a port for commands")?;
        let url = format!("http://{}", port.local_addr()?).parse()?;
        Ok(Self { port, holder: Holder { url, secret: remora_auth::secret() } })
    }
}

fn bind(interface: Ipv4Addr, port: u16, setting: &str) -> Result<TcpListener> {
    let address = SocketAddr::from((interface, port));
    let listener = TcpSocket::new_v4().and_then(|socket| {
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)?.into_std()
    });
    listener.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("Port {port} is already in use; stop what holds it, or change {setting}.")
        }
        _ => anyhow!("The relay cannot listen on {address} ({setting}): {error}."),
    })
}

/// Serves routes through actix-web, and takes the connection itself for a WebSocket.
pub fn listen(
    server: ServerBuilder,
    port: TcpListener,
    listener: Listener,
) -> Result<ServerBuilder> {
    let (address, stopping) = (port.local_addr()?, server.graceful_shutdown_signal());
    Ok(server.listen(address.to_string(), port, move || {
        let (for_sockets, stopping) = (listener.clone(), stopping.clone());
        HttpService::build()
            .tcp_nodelay(true)
            // Longer than clients and balancers keep a connection, so that we never close one in use.
            .keep_alive(Duration::from_secs(75))
            .client_disconnect_timeout(Duration::from_secs(1))
            .graceful_shutdown_signal(move || {
                let stopping = stopping.clone();
                async move { stopping.notified().await }
            })
            .upgrade(fn_service(move |(request, framed)| {
                socket::upgrade(for_sockets.clone(), request, framed)
            }))
            // Not `h1`, whose service leaves Nagle's algorithm on.
            .finish(map_config(http::routes(listener.clone()), move |()| AppConfig::new(address)))
            .tcp()
    })?)
}

/// Each socket takes a descriptor, and the usual soft limit is 1,024.
fn raise_descriptor_limit() {
    if let Ok(limit @ ..FEW_DESCRIPTORS) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(
            "this process may have only {limit} open files, and so no more sockets; raise `ulimit -Hn`"
        );
    }
}

/// Ends once a signal has come, and a balancer has had time to move everyone elsewhere.
fn drained(app: Arc<App>) -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
        _ = app.draining.set(());
        let period = app.settings.drain_period();
        if !period.is_zero() {
            app.services.registry.drain(period);
            // A second Ctrl-C does not wait.
            _ = tokio::time::timeout(period, interrupt.recv()).await;
        }
    })
}
