//! What DocuShark's editor asks for over REST, in its own shapes.

mod documents;
mod publishing;
mod recovery;
mod workspace;

pub use documents::{
    binary, delete, entry, get, list, put, set_collection, share, shares_of, transfer,
};
pub use publishing::{publication, publish, unpublish};
pub use recovery::{capture, recovery_point, recovery_points, restore};
pub use workspace::{COLLECTIONS, STYLE_PROFILES, Shelf, usage};

use remora_protocol::Refusal;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The key of an answer that is a refusal with details.
pub const ERROR_CODE: &str = "errorCode";

fn conflict(current: u64) -> Value {
    json!({ ERROR_CODE: "VERSION_CONFLICT", "currentVersion": current })
}

fn success() -> Value {
    json!({ "success": true })
}

fn parse<T: DeserializeOwned>(body: Value) -> Result<T, Refusal> {
    serde_json::from_value(body).map_err(|error| Refusal::invalid(format!("{error}.")))
}
