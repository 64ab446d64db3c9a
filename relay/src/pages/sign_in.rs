//! Signing in: with a password, through the provider, or by a link.

use actix_web::{HttpResponse, web};
use askama::Template;
use remora_auth::{AccountError, Invitation, Limit, Proof, SESSION_LIFETIME, SHORTEST_PASSWORD};
use remora_store::{Account, DAY};
use serde::Deserialize;

use super::{Answer, Detour, LANDINGS, Visit, cookies, link, redirect, render_form};
use crate::http::parameter;

const HOME: &str = LANDINGS[0];
const WELCOME: &str = LANDINGS[1];
const SIGNED_OUT: &str = LANDINGS[2];
const PROVIDER: &str = "/sign-in/provider";

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource("/sign-in").get(show_sign_in).post(sign_in))
        .service(web::resource("/join").get(show_join).post(join))
        .route(PROVIDER, web::get().to(leave_for_provider))
        .route("/sign-in/callback", web::get().to(return_from_provider))
        .route("/sign-out", web::post().to(sign_out));
}

#[derive(Deserialize)]
struct Credentials {
    name: String,
    password: String,
}

/// A way through the provider.
struct ProviderLink {
    host: String,
    address: String,
}

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignInPage<'a> {
    name: &'a str,
    provider: Option<ProviderLink>,
    error: Option<&'a AccountError>,
}

#[derive(Template)]
#[template(path = "join.html")]
struct JoinPage<'a> {
    invitation: &'a Invitation,
    name: &'a str,
    has_password: bool,
    shortest: usize,
    provider: Option<ProviderLink>,
    error: Option<&'a AccountError>,
}

impl Visit {
    pub(super) fn parameter(&self, name: &str) -> String {
        parameter(self.request.head(), name).unwrap_or_default()
    }

    /// Sends the browser on, signed in.
    pub(super) fn enter(&self, session: &str, next: &str) -> HttpResponse {
        redirect(next)
            .insert_header(cookies::set(&self.app, cookies::SESSION, session, SESSION_LIFETIME))
            .finish()
    }

    /// A browser reads `//host` and `/\host` as another site, so a letter must follow the slash.
    fn next(&self) -> String {
        let next = self.parameter("next");
        let is_ours = matches!(next.as_bytes(), [b'/', b'a'..=b'z', ..])
            && next.bytes().all(|it| it.is_ascii_graphic());
        if is_ours { next } else { HOME.into() }
    }

    fn provider_link(&self, parameter: &str, value: &str) -> Option<ProviderLink> {
        let issuer: url::Url =
            self.app.authority.settings.provider.as_ref()?.issuer.parse().ok()?;
        Some(ProviderLink {
            host: issuer.host_str()?.to_owned(),
            address: link(PROVIDER, parameter, value),
        })
    }

    fn sign_in_page(&self, name: &str, error: Option<&AccountError>) -> HttpResponse {
        render_form(
            error,
            &SignInPage { name, provider: self.provider_link("next", &self.next()), error },
        )
    }

    async fn join_page(&self, name: &str, error: Option<&AccountError>) -> Answer {
        let (authority, secret) = (&self.app.authority, self.parameter("invitation"));
        let invitation = &authority.invitation(&secret).await?;
        let name = invitation.name().unwrap_or(name);
        let is_reset = matches!(invitation, Invitation::Reset { .. });
        let has_password =
            !is_reset && matches!(authority.store.account(name).await?, Some(Account::Password(_)));
        let provider =
            self.provider_link("invitation", &secret).filter(|_| !is_reset && !has_password);
        Ok(render_form(
            error,
            &JoinPage {
                invitation,
                name,
                has_password,
                shortest: SHORTEST_PASSWORD,
                provider,
                error,
            },
        ))
    }
}

async fn show_sign_in(visit: Visit) -> HttpResponse {
    visit.sign_in_page("", None)
}

async fn sign_in(visit: Visit, form: web::Form<Credentials>) -> HttpResponse {
    let authority = &visit.app.authority;
    let session = async {
        let name = authority.check_password(&form.name, &form.password, &visit.address()).await?;
        authority.start_session(&name, None).await
    };
    match session.await {
        Ok(session) => visit.enter(&session, &visit.next()),
        Err(error) => visit.sign_in_page(&form.name, Some(&error)),
    }
}

async fn show_join(visit: Visit) -> Answer {
    visit.join_page("", None).await
}

async fn join(visit: Visit, form: web::Form<Credentials>) -> Answer {
    let proof = Proof::Password { password: &form.password, address: &visit.address() };
    match visit.app.authority.accept(&visit.parameter("invitation"), &form.name, proof).await {
        Ok(session) => Ok(visit.enter(&session, WELCOME)),
        Err(error) => visit.join_page(&form.name, Some(&error)).await,
    }
}

async fn leave_for_provider(visit: Visit) -> Answer {
    let authority = &visit.app.authority;
    if !authority.allows(Limit::Registrations, &visit.address()).await {
        return Err(AccountError::TooManyTries.into());
    }
    let invitation = parameter(visit.request.head(), "invitation");
    let (url, state) = authority.leave_for_provider(visit.next(), invitation).await?;
    Ok(redirect(url.as_str())
        .insert_header(cookies::set(&visit.app, cookies::TRIP, &state, DAY))
        .finish())
}

async fn return_from_provider(visit: Visit) -> Answer {
    let (state, code) = (visit.parameter("state"), visit.parameter("code"));
    if cookies::read(&visit.app, visit.request.head(), cookies::TRIP).is_none_or(|own| own != state)
    {
        return Err(AccountError::Provider("it was not started in this browser".into()).into());
    }
    if code.is_empty() {
        return Err(
            AccountError::Provider(format!("it answered {}", visit.parameter("error"))).into()
        );
    }
    let (session, next) = visit.app.authority.return_from_provider(&state, &code).await?;
    Ok(visit.enter(&session, &next))
}

async fn sign_out(visit: Visit) -> Answer {
    match visit.person().await {
        Ok(person) => visit.app.authority.sign_out(&person).await?,
        Err(Detour::Redirect(_)) => {}
        Err(outage) => return Err(outage),
    }
    Ok(redirect(SIGNED_OUT)
        .insert_header(cookies::set(&visit.app, cookies::SESSION, "", 0))
        .finish())
}
