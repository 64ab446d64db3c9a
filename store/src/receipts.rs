//! The answers to writes that had an idempotency key.

use std::sync::Arc;

use crate::Millis;

/// An idempotency key, which belongs to its caller.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReceiptKey {
    /// The caller's workspace.
    pub workspace: Arc<str>,
    /// The caller.
    pub caller: Arc<str>,
    /// What the caller sent.
    pub key: String,
}

/// What came of one request.
#[derive(Clone, Debug)]
pub struct Receipt {
    /// Names it.
    pub key: ReceiptKey,
    /// A hash of the operation and its arguments.
    pub request: [u8; 32],
    /// JSON.
    pub answer: String,
}

impl Receipt {
    /// How long one is kept.
    pub const LIFETIME: Millis = crate::DAY;

    /// This receipt with its answer.
    pub fn answered(self, answer: impl serde::Serialize) -> Self {
        Self { answer: serde_json::json!(answer).to_string(), ..self }
    }
}
