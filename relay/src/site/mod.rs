//! Published pages, for anyone. No response depends on who asks, and each must be checked with us before it
//! is reused, so that unpublishing takes effect at once.

mod navigation;

use std::sync::Arc;

use actix_web::http::header::{self, Accept, Header};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, web};
use askama::Template;
use remora_auth::Limit;
use remora_ops::publishing::{Content, Found, Site, address};
use remora_store::{Form, Publication};
use serde_json::json;

use crate::app::{App, Listener};
use crate::http::{Failure, inert_file, over_limit, parameter};
use navigation::Entry;

const POLICY: &str = "default-src 'none'; img-src 'self' data: https:; style-src 'self'; style-src-attr 'unsafe-inline'; \
    script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'";
const HTML: &str = "text/html; charset=utf-8";
const MARKDOWN: &str = "text/markdown; charset=utf-8";

type Answer = Result<HttpResponse, Failure>;

pub fn routes(routes: &mut web::ServiceConfig) {
    let asset = |kind: &'static str, text: &'static str| {
        web::get().to(move || async move {
            HttpResponse::Ok()
                .content_type(kind)
                .insert_header((header::CACHE_CONTROL, "max-age=600"))
                .body(text)
        })
    };
    routes
        .route("/site/style.css", asset("text/css; charset=utf-8", include_str!("style.css")))
        .route("/site/tools.js", asset("text/javascript; charset=utf-8", include_str!("tools.js")))
        .route("/api/public/search", web::get().to(search))
        .service(web::resource("/p/{workspace}{path:.*}").get(listed).head(listed))
        .service(web::resource("/s/{secret}").get(shared).head(shared))
        .route("/s/{secret}/{hash}", web::get().to(file));
}

#[derive(Default, Template)]
#[template(path = "site.html")]
struct Page<'a> {
    title: &'a str,
    /// The site's name and address. A page that is shared by link shows neither.
    site: Option<(&'a str, String)>,
    navigation: Vec<Entry>,
    /// HTML, and the address of its Markdown.
    article: Option<(String, String)>,
    outline: Vec<(u64, String, String)>,
    contents: Vec<Entry>,
    search: Option<(String, Vec<Found>)>,
}

impl<'a> Page<'a> {
    fn on(site: &'a Site, path: &str) -> Self {
        // Nobody chose that name.
        let name = if site.workspace == "default" { "Documents" } else { &site.workspace };
        Self {
            title: name,
            site: Some((name, site.address(""))),
            navigation: navigation::around(site, path),
            ..Self::default()
        }
    }

    fn send(self, mut response: HttpResponseBuilder) -> HttpResponse {
        response.content_type(HTML).body(self.render().unwrap_or_default())
    }
}

fn missing() -> Answer {
    Ok(Page { title: "There is no such page", ..Page::default() }
        .send(public(HttpResponse::NotFound())))
}

fn public(mut response: HttpResponseBuilder) -> HttpResponseBuilder {
    response
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .insert_header((header::VARY, "Accept"));
    response
}

/// The response for content with this tag, and whether the reader has that already.
fn tagged(
    request: &HttpRequest,
    tag: std::fmt::Arguments<'_>,
    mut response: HttpResponseBuilder,
) -> (HttpResponseBuilder, bool) {
    let tag = format!("\"{tag}\"");
    let is_known = crate::http::header(request.head(), header::IF_NONE_MATCH)
        .is_some_and(|it| it.contains(&tag));
    if is_known {
        response = public(HttpResponse::NotModified());
    }
    response.insert_header((header::ETAG, tag)).insert_header((header::CACHE_CONTROL, "no-cache"));
    (response, is_known)
}

/// A path without `.md`, and the form that is asked for.
fn form_of<'p>(request: &HttpRequest, path: &'p str) -> (&'p str, Form) {
    let ranked = Accept::parse(request).map(|it| it.ranked()).unwrap_or_default();
    let first = ranked
        .iter()
        .map(|it| it.essence_str())
        .find(|it| ["text/html", "text/markdown"].contains(it));
    let form = if path.ends_with(".md") || first == Some("text/markdown") {
        Form::Markdown
    } else {
        Form::Page
    };
    (path.strip_suffix(".md").unwrap_or(path), form)
}

async fn listed(
    listener: web::Data<Listener>,
    request: HttpRequest,
    names: web::Path<(String, String)>,
) -> Answer {
    let (app, (workspace, path)) = (&listener.app, names.into_inner());
    let Some(site) = Site::of(&app.services, &workspace).await?.filter(|it| !it.pages.is_empty())
    else {
        return missing();
    };
    let (path, form) = form_of(&request, path.trim_start_matches('/'));
    if let Some(publication) = site.pages.get(path) {
        return page(app, &request, &site, publication, form).await;
    }
    if let Some(words) = parameter(request.head(), "q") {
        if let Some(refusal) = over_limit(app, Limit::PublicSearches, request.head()).await {
            return Ok(refusal);
        }
        let found = site.search(&app.services, &words).await?;
        return Ok(Page { title: "Search", search: Some((words, found)), ..Page::on(&site, "") }
            .send(public(HttpResponse::Ok())));
    }

    let (mut response, is_known) = tagged(
        &request,
        format_args!("{}-{form}-{}", site.stamp, env!("REMORA_COMMIT")),
        public(HttpResponse::Ok()),
    );
    let folder =
        if path.is_empty() { String::new() } else { format!("{}/", path.trim_end_matches('/')) };
    let (contents, page) = (navigation::within(&site, &folder), Page::on(&site, &folder));
    match path {
        _ if contents.is_empty() && path != "llms.txt" => missing(),
        _ if is_known => Ok(response.finish()),
        "" if form == Form::Page => Ok(Page { contents, ..page }.send(response)),
        "" | "llms.txt" => Ok(response.content_type(MARKDOWN).body(navigation::map(
            &site,
            page.title,
            &app.authority.settings.issuer(),
        ))),
        _ => {
            Ok(Page { title: &navigation::folder_title(&folder), contents, ..page }.send(response))
        }
    }
}

async fn shared(
    listener: web::Data<Listener>,
    request: HttpRequest,
    secret: web::Path<String>,
) -> Answer {
    let (app, (secret, form)) = (&listener.app, form_of(&request, &secret));
    let found = app.services.store.publication_named(secret).await?;
    let Some(publication) = found else { return missing() };
    let Some(site) = Site::of(&app.services, &publication.workspace).await? else {
        return missing();
    };
    page(app, &request, &site, &publication, form).await
}

async fn page(
    app: &App,
    request: &HttpRequest,
    site: &Arc<Site>,
    publication: &Publication,
    form: Form,
) -> Answer {
    let (mut response, is_known) = tagged(
        request,
        format_args!("{}-{form}-{}", site.stamp, env!("REMORA_COMMIT")),
        public(HttpResponse::Ok()),
    );
    if publication.path.is_none() {
        response.insert_header(("x-robots-tag", "noindex"));
    }
    if is_known {
        return Ok(response.finish());
    }
    match site.clone().content(&app.services, publication, form).await? {
        None => missing(),
        Some(Content::Markdown(text)) => Ok(response.content_type(MARKDOWN).body(text)),
        Some(Content::Page(mut rendered)) => {
            let around =
                publication.path.as_ref().map(|path| Page::on(site, path)).unwrap_or_default();
            rendered.outline.remove(0);
            rendered.outline.retain(|(level, ..)| *level <= 3);
            let article = Some((rendered.html, address(publication) + ".md"));
            Ok(Page { title: &publication.title, article, outline: rendered.outline, ..around }
                .send(response))
        }
    }
}

async fn file(
    listener: web::Data<Listener>,
    request: HttpRequest,
    names: web::Path<(String, String)>,
) -> Answer {
    let (services, (secret, hash)) = (&listener.app.services, &*names);
    let found = services.store.published_file(secret, hash).await?;
    let Some(blob) = found else { return missing() };
    let (mut response, is_known) =
        tagged(&request, format_args!("{}", blob.hash), inert_file(blob.clone()));
    if is_known {
        return Ok(response.finish());
    }
    let pieces = services.files.blobs.stream(&blob).await?;
    Ok(response.insert_header(("x-robots-tag", "noindex")).streaming(pieces))
}

async fn search(listener: web::Data<Listener>, request: HttpRequest) -> Answer {
    let (app, head) = (&listener.app, request.head());
    if let Some(refusal) = over_limit(app, Limit::PublicSearches, head).await {
        return Ok(refusal);
    }
    let workspace = parameter(head, "workspace")
        .unwrap_or_else(|| app.authority.settings.tenancy.home().into());
    let results = match Site::of(&app.services, &workspace).await? {
        Some(site) => site.search(&app.services, &parameter(head, "q").unwrap_or_default()).await?,
        None => Vec::new(),
    };
    Ok(public(HttpResponse::Ok()).json(json!({ "results": results })))
}
