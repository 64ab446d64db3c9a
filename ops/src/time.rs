//! Times as callers write them.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, Unit};
use remora_protocol::Refusal;
use remora_store::{Millis, now};

/// Unix milliseconds, a date or a time in ISO 8601, which is in UTC unless it says, or an age like `7d`.
pub fn parse(text: &str) -> Option<Millis> {
    let text = text.trim();
    let civil = || text.parse::<DateTime>().and_then(|it| TimeZone::UTC.to_timestamp(it));
    let age = || {
        text.parse::<Span>()?.abs().total((Unit::Millisecond, SpanRelativeTo::days_are_24_hours()))
    };
    // Eight digits are a date.
    let millis = text.parse().ok().filter(|it| *it == 0 || *it > 99_999_999);
    millis
        .or_else(|| {
            text.parse::<Timestamp>().or_else(|_| civil()).ok().map(Timestamp::as_millisecond)
        })
        .or_else(|| age().ok().map(|age| now() - age as Millis))
}

pub fn argument(name: &str, text: &str) -> Result<Millis, Refusal> {
    let message = || {
        format!(
            "{name}: {text:?} is not a time; give one like 2027-01-31, 2027-01-31T09:30Z or 7d."
        )
    };
    parse(text).ok_or_else(|| Refusal::invalid(message()))
}
