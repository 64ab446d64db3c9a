//! The prompts, in MCP's terms.

use remora_ops::guidance::{self, PROMPTS};
use rmcp::ErrorData;
use rmcp::model::*;

pub fn list() -> ListPromptsResult {
    let describe = |prompt: &guidance::Prompt| {
        let (name, meaning, is_required) = prompt.argument;
        let argument =
            PromptArgument::new(name).with_description(meaning).with_required(is_required);
        Prompt::new(prompt.name, Some(prompt.summary()), Some(vec![argument]))
            .with_title(prompt.title)
    };
    ListPromptsResult::with_all_items(PROMPTS.iter().map(describe).collect())
}

pub fn get(wanted: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let refuse = |message| ErrorData::invalid_params(message, None);
    let prompt = PROMPTS.iter().find(|it| it.name == wanted.name);
    let prompt = prompt.ok_or_else(|| refuse(format!("There is no prompt {:?}.", wanted.name)))?;
    let (name, _, is_required) = prompt.argument;
    let given = wanted.arguments.as_ref().and_then(|it| it.get(name)?.as_str()).unwrap_or_default();
    if is_required && given.trim().is_empty() {
        return Err(refuse(format!("The prompt needs its argument `{name}`.")));
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, prompt.with(given))]))
}
