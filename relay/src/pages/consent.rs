//! Where a person lets an app or an editor into one of their workspaces.

use actix_web::web;
use askama::Template;
use remora_auth::oauth::{Authorization, AuthorizationFault, Consent, OAuthError};
use remora_auth::{AccountError, Caller};
use remora_store::{Member, Scope};
use serde::Deserialize;

use super::{Answer, Detour, Notice, Visit, redirect, render, render_form};

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource("/oauth/authorize").get(ask_about_app).post(answer_app))
        .service(web::resource("/device").get(ask_about_editor).post(answer_editor));
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    decision: String,
    workspace: String,
    access: String,
    user_code: String,
}

impl Choice {
    /// `None` if the person said no.
    fn consent(&self, offered: Vec<Member>) -> Result<Option<Consent>, AccountError> {
        let scope =
            self.access.parse().ok().filter(|it| *it <= Scope::Write).unwrap_or(Scope::Read);
        (self.decision == "approve")
            .then(|| Consent::among(offered, &self.workspace, scope))
            .transpose()
    }
}

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage<'a> {
    person: &'a Caller,
    offered: Vec<Member>,
    authorization: Authorization,
}

#[derive(Template)]
#[template(path = "device.html")]
struct DevicePage<'a> {
    person: &'a Caller,
    offered: Vec<Member>,
    user_code: &'a str,
    error: Option<&'a AccountError>,
}

impl From<AuthorizationFault> for Detour {
    fn from(fault: AuthorizationFault) -> Self {
        if let Some(url) = fault.automatic_answer() {
            return Self::Redirect(url.to_string());
        }
        let status = if fault.error.http_status() == 503 { 503 } else { 400 };
        let onward = fault.answer.map(|url| ("Back to the app", url.into()));
        Self::Notice(
            status,
            Notice { title: "The app cannot be connected", text: fault.error.to_string(), onward },
        )
    }
}

impl Visit {
    /// Only for someone who is signed in, since it can make the relay fetch and redirect.
    async fn authorization(&self, _: &Caller) -> Result<Authorization, AuthorizationFault> {
        let query = web::Query::from_query(self.request.query_string());
        self.app.authority.authorization(query.map_err(OAuthError::invalid_request)?.0).await
    }

    async fn device_page(
        &self,
        person: &Caller,
        user_code: &str,
        error: Option<&AccountError>,
    ) -> Answer {
        let offered = self.app.authority.memberships(&person.user).await?;
        Ok(render_form(error, &DevicePage { person, offered, user_code, error }))
    }
}

async fn ask_about_app(visit: Visit) -> Answer {
    let person = &visit.person().await?;
    let authorization = visit.authorization(person).await?;
    let offered = visit.app.authority.memberships_with_agents(person).await?;
    Ok(render(200, &ConsentPage { person, offered, authorization }))
}

async fn answer_app(visit: Visit, choice: web::Form<Choice>) -> Answer {
    let (person, authority) = (&visit.person().await?, &visit.app.authority);
    let authorization = visit.authorization(person).await?;
    let url = match choice.consent(authority.memberships_with_agents(person).await?)? {
        Some(consent) => {
            authority.approve(authorization, consent).await.map_err(AuthorizationFault::from)?
        }
        None => authorization.denial(),
    };
    Ok(redirect(url.as_str()).finish())
}

async fn ask_about_editor(visit: Visit) -> Answer {
    visit.device_page(&*visit.person().await?, &visit.parameter("user_code"), None).await
}

async fn answer_editor(visit: Visit, choice: web::Form<Choice>) -> Answer {
    let (person, authority) = (&visit.person().await?, &visit.app.authority);
    let consent = choice.consent(authority.memberships(&person.user).await?)?;
    let title =
        if consent.is_some() { "The editor is connected" } else { "The editor was not connected" };
    match authority.answer_device(person, &choice.user_code, consent).await {
        Ok(()) => Ok(render(
            200,
            &Notice { title, text: "You can close this page.".into(), onward: None },
        )),
        Err(error) => visit.device_page(person, &choice.user_code, Some(&error)).await,
    }
}
