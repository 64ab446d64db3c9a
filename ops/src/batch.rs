//! `batch`: several writes as one.

use remora_actors::{Job, Session};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Context, DocumentOperation, Effect, Group, Info, TOOL_PREFIX};

const MOST_STEPS: usize = 100;

/// Make several writes to one document as one: either all of them land, at the same moment, or none
/// does. Each step sees those before it. Returns their results, in order.
#[derive(Deserialize, JsonSchema)]
pub struct Batch {
    /// The writes.
    #[schemars(length(min = 1, max = MOST_STEPS))]
    steps: Vec<Step>,
    #[serde(skip)]
    jobs: Vec<Job>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// The name of a tool that changes a document's content, such as edit_text.
    tool: String,
    /// Its arguments, without docId.
    #[serde(default)]
    arguments: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    results: Vec<Value>,
}

impl DocumentOperation for Batch {
    const INFO: Info =
        Info::new("batch", "Make several writes as one", Group::Documents, Effect::Destroys)
            .suggestible()
            .open_world();
    type Output = Results;

    async fn prepare(&mut self, context: &Context, document_id: &str) -> Result<(), Refusal> {
        if !(1..=MOST_STEPS).contains(&self.steps.len()) {
            return Err(Refusal::invalid(format!("steps: give 1 to {MOST_STEPS}.")));
        }
        for at in 0..self.steps.len() {
            let Step { tool, arguments } = &mut self.steps[at];
            let job = async {
                let operation = crate::find(tool.trim_start_matches(TOOL_PREFIX))?;
                if operation.info.name == Self::INFO.name {
                    return Err(Refusal::invalid("a batch cannot hold another."));
                }
                operation.step(std::mem::take(arguments), context, document_id)?.await
            };
            let job = job.await.map_err(|refusal| self.blame(at, refusal))?;
            self.jobs.push(job);
        }
        Ok(())
    }

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Results, Refusal> {
        let run =
            |(at, job): (usize, &Job)| job(session).map_err(|refusal| self.blame(at, refusal));
        Ok(Results { results: self.jobs.iter().enumerate().map(run).collect::<Result<_, _>>()? })
    }
}

impl Batch {
    fn blame(&self, at: usize, refusal: Refusal) -> Refusal {
        refusal.within(format_args!(
            "steps[{at}] ({}) failed, so no step was written",
            self.steps[at].tool
        ))
    }
}
