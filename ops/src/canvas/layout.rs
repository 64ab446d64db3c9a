//! `generate_diagram` and `arrange_page`.

use remora_actors::Session;
use remora_diagram::layout::Layout;
use remora_document::canvas::{Generated, Manner, Plan, Wiring};
use remora_document::{Fixes, ids};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

/// Draw a diagram from nodes and edges, or from a Mermaid flowchart. The relay sizes the boxes, lays
/// them out clear of what is on the page, and routes the connectors. Look at it with render_page.
///
/// To change it, call again with its diagramId and whatever is new or different. Shape ids stay, and so
/// does what a person has restyled or reworded.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GenerateDiagram {
    #[serde(flatten)]
    page: OnPage,
    #[serde(flatten)]
    plan: Plan,
    /// A flowchart, in place of nodes, edges and groups.
    mermaid: Option<String>,
    #[serde(flatten)]
    manner: Manner,
    /// A name of your own for the diagram, or one that an earlier call returned.
    diagram_id: Option<String>,
    /// Delete the parts of that diagram which this call does not mention. Otherwise they are kept.
    prune: Option<bool>,
}

impl DocumentOperation for GenerateDiagram {
    const INFO: Info =
        Info::new("generate_diagram", "Draw a diagram", Group::Diagram, Effect::Writes);
    type Output = Generated;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Generated, Refusal> {
        let (mut plan, mut manner, mut fixes) = (self.plan.clone(), self.manner, Fixes::default());
        if let Some(text) = &self.mermaid {
            if plan.nodes.len() + plan.edges.len() + plan.groups.len() > 0 {
                return Err(Refusal::invalid("give mermaid, or nodes and edges, but not both."));
            }
            let direction;
            (plan, direction) = Plan::from_mermaid(text, &mut fixes)?;
            manner.direction = manner.direction.or(direction);
        }
        plan.settle()?;
        let id = self.diagram_id.clone().unwrap_or_else(ids::diagram);
        if id.len() > 256 {
            return Err(Refusal::invalid("diagramId may have at most 256 bytes."));
        }
        self.page.canvas(session, |sheet| {
            sheet.generate(&id, &plan, manner, self.prune == Some(true), fixes)
        })
    }
}

/// Lay out shapes that are already on a canvas page, and route their connectors. A rectangle that is
/// around other shapes stays around them, and a group moves as one.
#[derive(Deserialize, JsonSchema)]
pub struct ArrangePage {
    #[serde(flatten)]
    page: OnPage,
    /// The shapes to move. If left out, all but locked shapes and texts with no connector.
    ids: Option<Vec<String>>,
    #[serde(flatten)]
    manner: Manner,
}

#[derive(Serialize, JsonSchema)]
pub struct Arranged {
    arranged: usize,
    layout: Layout,
    routing: Wiring,
}

impl DocumentOperation for ArrangePage {
    const INFO: Info =
        Info::new("arrange_page", "Arrange shapes", Group::Diagram, Effect::Writes).idempotent();
    type Output = Arranged;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Arranged, Refusal> {
        let (layout, arranged) =
            self.page.canvas(session, |sheet| sheet.arrange(self.ids.as_deref(), self.manner))?;
        Ok(Arranged { arranged, layout, routing: self.manner.routing.unwrap_or_default() })
    }
}
