//! DocuShark's JSON into a document.
#![no_main]

use remora_document::Draft;
use remora_document::portable::{Precedence, write};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (Ok(body), mut draft) = (serde_json::from_slice(data), Draft::default()) else { return };
    if draft.edit(|edit| write(edit, &body, Precedence::Json, 0)).0.is_ok() {
        remora_fuzz::check_readable(&mut draft);
    }
});
