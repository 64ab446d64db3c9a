//! The tools for canvas pages.

mod icons;
mod layout;
mod look;
mod shapes;

pub use icons::ListIcons;
pub use layout::{ArrangePage, GenerateDiagram};
pub use look::{GetPage, GetShape, RenderPage};
use remora_actors::Session;
use remora_document::canvas::Sheet;
use remora_document::pages::Surface;
use remora_protocol::Refusal;
pub use shapes::{AddShape, AddShapes, Connect, DeleteShape, ReorderShapes, UpdateShape};

use crate::pages::OnPage;

impl OnPage {
    fn canvas<T>(
        &self,
        session: &mut Session<'_, '_, '_>,
        work: impl FnOnce(&mut Sheet<'_, '_, '_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let id = self.find(Surface::Canvas, session)?.id;
        session.edit.on_canvas(&id, session.now, work)
    }
}
