//! The HTTP half of a socket. Upgrades bypass routing and middleware, so all checks are made here.
//!
//! Whatever can be refused is refused before the upgrade: accepting and then closing resets a
//! client's backoff.

use actix_codec::Framed;
use actix_http::{Request, RequestHead, h1, header, ws};
use percent_encoding::percent_decode_str;
use remora_actors::{Denied, Need};
use remora_auth::AuthError;
use remora_ops::editing::SCHEMA_VERSION;
use remora_protocol::{DOCUSHARK_VERSION, Refusal};
use remora_store::{Address, Level};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::connection::{self, Start};
use crate::app::{App, Listener};
use crate::http::{bearer, parameter, refusal_of, status};
use crate::pages::session;

/// A status, and the text that goes with it.
struct Rejection(u16, String);

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.code.http_status(), refusal.to_string())
    }
}

impl From<AuthError> for Rejection {
    fn from(error: AuthError) -> Self {
        Self(error.http_status(), error.to_string())
    }
}

pub async fn upgrade(
    listener: Listener,
    request: Request,
    framed: Framed<TcpStream, h1::Codec>,
) -> actix_web::Result<()> {
    let parts = framed.into_parts();
    let (mut stream, head) = (parts.io, request.head());
    stream.write_all(&parts.write_buf).await?;
    let (document_id, start) = match admit(&listener, head).await {
        Ok(admitted) => admitted,
        Err(Rejection(code, text)) => {
            let status = status(code);
            let headers = format!(
                "content-type: text/plain; charset=utf-8\r\ncontent-length: {}",
                text.len()
            );
            let response =
                format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n\r\n{text}");
            return Ok(stream.write_all(response.as_bytes()).await?);
        }
    };
    let key = head.headers.get(header::SEC_WEBSOCKET_KEY).map_or(&[][..], |key| key.as_bytes());
    let accepted =
        b"HTTP/1.1 101 Switching Protocols\r\nupgrade: websocket\r\nconnection: upgrade\r\n";
    stream
        .write_all(
            &[&accepted[..], b"sec-websocket-accept: ", &ws::hash_key(key), b"\r\n\r\n"].concat(),
        )
        .await?;

    let (app, stream, early) =
        (listener.app.clone(), stream.into_std()?, parts.read_buf[..].into());
    listener
        .app
        .services
        .registry
        .arbiter(&document_id)
        .spawn(connection::serve(app, stream, early, start));
    Ok(())
}

/// The document that the socket is for, as far as the URL tells, and how it begins.
async fn admit(listener: &Listener, head: &RequestHead) -> Result<(String, Start), Rejection> {
    if let Some(reason) = refusal_of(listener, head) {
        return Err(Rejection(403, reason.to_owned()));
    }
    if listener.app.is_draining() {
        return Err(Refusal::from(Denied::Restarting).into());
    }
    ws::verify_handshake(head).map_err(|error| Rejection(400, error.to_string()))?;
    match head.uri.path().strip_prefix("/ws").filter(|_| listener.serves_editors) {
        Some("" | "/") => {
            if parameter(head, "protocolVersion")
                .is_some_and(|it| it.parse() != Ok(DOCUSHARK_VERSION))
            {
                let text = format!(
                    "ERR_PROTOCOL_VERSION_MISMATCH: this relay speaks version {DOCUSHARK_VERSION}."
                );
                return Err(Rejection(426, text));
            }
            Ok((parameter(head, "doc").unwrap_or_default(), Start::DocuShark))
        }
        Some(path) if path.starts_with('/') => {
            if parameter(head, "schema").is_some_and(|it| it.parse() != Ok(SCHEMA_VERSION)) {
                let text = format!(
                    "This relay has version {SCHEMA_VERSION} of the prose schema; reload the editor."
                );
                return Err(Rejection(426, text));
            }
            let id = percent_decode_str(&path[1..]).decode_utf8();
            let id = id.map_err(|_| Refusal::invalid("the document id is not UTF-8."))?;
            open(&listener.app, head, &id).await.map(|start| (id.into_owned(), start))
        }
        _ => Err(Rejection(404, "Sockets are at /ws and /ws/<docId>, on server.port.".to_owned())),
    }
}

async fn open(app: &App, head: &RequestHead, id: &str) -> Result<Start, Rejection> {
    let token = parameter(head, "token")
        .or_else(|| bearer(head).map(str::to_owned))
        .or_else(|| session(app, head, false));
    let token =
        token.ok_or_else(|| Rejection(401, "Add ?token= from `relay token create`.".to_owned()))?;
    let caller = app.authority.editor(&token).await?;
    let slot = app.authority.slot(&caller, None)?;
    let document = app
        .services
        .registry
        .open(Address { workspace: caller.workspace.clone(), id: id.into() })?;
    document.admit(caller.clone(), Need::Creatable(Level::View)).await?;
    Ok(Start::YWebsocket(caller, slot, document))
}
