//! Logs and traces. They never hold a token or anyone's words, whatever `RUST_LOG` asks for.

use std::collections::HashMap;
use std::io::{IsTerminal, stderr};

use actix_web::dev::RequestHead;
use anyhow::{Result, anyhow};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::{FilterExt, Targets, filter_fn};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

use crate::settings::LogFormat;

/// Sends the last traces when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

impl Telemetry {
    pub fn start(format: LogFormat) -> Result<Self> {
        let ours = |level| Targets::new().with_targets([("relay", level), ("remora_", level)]);
        let output = fmt::layer().with_writer(stderr);
        let output = match format {
            LogFormat::Text => output.with_ansi(stderr().is_terminal()).boxed(),
            LogFormat::Json => output.json().flatten_event(true).boxed(),
        };
        let wanted = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,relay=info".into());
        // Below `error`, parsers and protocol libraries log their input.
        let safe = ours(Level::TRACE).with_default(Level::ERROR).and(filter_fn(|it| it.is_event()));

        let provider = tracer_provider()?;
        let traces = provider.as_ref().map(|it| {
            tracing_opentelemetry::layer()
                .with_tracer(it.tracer("remora"))
                .with_filter(ours(Level::INFO))
        });
        // Not `init`, which would also take in the `log` crate, at a price for every token of HTML.
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(output.with_filter(wanted.and(safe))).with(traces),
        )?;
        Ok(Self(provider))
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        _ = self.0.take().map(|provider| provider.shutdown());
    }
}

/// OpenTelemetry's own variables say where traces go, and which are sampled.
fn tracer_provider() -> Result<Option<SdkTracerProvider>> {
    let is_set = |name: &str| std::env::var(name).is_ok_and(|it| !it.is_empty());
    if !is_set("OTEL_EXPORTER_OTLP_ENDPOINT") && !is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        return Ok(None);
    }
    let exporter = SpanExporter::builder()
        .with_http()
        .build()
        .map_err(|error| anyhow!("Traces cannot be sent: {error}."))?;
    let resource = if is_set("OTEL_SERVICE_NAME") {
        Resource::builder()
    } else {
        Resource::builder().with_service_name("remora")
    };
    Ok(Some(
        SdkTracerProvider::builder()
            .with_resource(resource.build())
            .with_batch_exporter(exporter)
            .build(),
    ))
}

/// Makes `span` part of the trace that a request's `traceparent` names.
pub fn continue_trace(span: Span, request: &RequestHead) -> Span {
    if let Some(parent) = request.headers.get("traceparent").and_then(|it| it.to_str().ok()) {
        let headers = HashMap::from([("traceparent".to_owned(), parent.to_owned())]);
        _ = span.set_parent(TraceContextPropagator::new().extract(&headers));
    }
    span
}
