//! `get_skills`: what valid content is, and recipes for common jobs.
//!
//! A recipe's first line says when to use it. Its examples are fenced as `json` followed by a tool's
//! name, and `$name` in them stands for that key of an earlier result. Tests run them all.

use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Group, Info, Operation};

const CONTRACT: &str = include_str!("contract.md");

const RECIPES: &[(&str, &str)] = &[
    ("edit-in-place", include_str!("edit-in-place.md")),
    ("diagram-from-description", include_str!("diagram-from-description.md")),
    ("architecture-rfc", include_str!("architecture-rfc.md")),
    ("document-codebase-module", include_str!("document-codebase-module.md")),
    ("meeting-notes-to-doc", include_str!("meeting-notes-to-doc.md")),
    ("edit-tables", include_str!("edit-tables.md")),
    ("attach-files", include_str!("attach-files.md")),
    ("research-writeup", include_str!("research-writeup.md")),
];

/// Learn how to write here. With no argument, returns the rules for content and a list of recipes.
/// With `skill`, returns that recipe.
#[derive(Deserialize, JsonSchema)]
pub struct GetSkills {
    /// The name of a recipe.
    skill: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Skills {
    All { skills: Vec<Summary>, content_contract: &'static str, hint: &'static str },
    One { skill: &'static str, content: &'static str },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    skill: &'static str,
    when_to_use: &'static str,
}

impl Operation for GetSkills {
    const INFO: Info =
        Info::new("get_skills", "Learn the rules and recipes", Group::Documents, Effect::Reads);
    type Output = Skills;

    async fn run(self, _: Context) -> Result<Skills, Refusal> {
        let Some(wanted) = self.skill else {
            let summary = |&(skill, text): &(_, &'static str)| Summary {
                skill,
                when_to_use: text.lines().next().unwrap_or_default(),
            };
            let skills = RECIPES.iter().map(summary).collect();
            let hint = "Call get_skills with one of these as skill. In examples, $name is that key of an earlier result.";
            return Ok(Skills::All { skills, content_contract: CONTRACT, hint });
        };
        let found = RECIPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted.trim()));
        found.map(|&(skill, content)| Skills::One { skill, content }).ok_or_else(|| {
            let names = Vec::from_iter(RECIPES.iter().map(|(name, _)| *name)).join(", ");
            Refusal::new(
                Code::SkillNotFound,
                format!("The skill {wanted:?} was not found; ask for one of {names}."),
            )
        })
    }
}
